# Toolchain for a Cortex-M4 with its single-precision FPU, on newlib.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_CXX_FLAGS_INIT "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -fno-exceptions -fno-rtti \
-ffunction-sections -fdata-sections -flto -ffat-lto-objects -fconserve-stack -Wno-psabi")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,--gc-sections -flto-partition=one")

# The host's Highway and xxHash headers are portable, but the C library beside them is not: expose them alone.
set(CMAKE_INCLUDE_PATH ${CMAKE_BINARY_DIR}/host-headers)
file(MAKE_DIRECTORY ${CMAKE_INCLUDE_PATH})
foreach(name hwy xxhash.h)
    file(CREATE_LINK /usr/include/${name} ${CMAKE_INCLUDE_PATH}/${name} SYMBOLIC)
endforeach()
