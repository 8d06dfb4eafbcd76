# Toolchain for 64-bit Arm on Linux, whose programs run under QEMU. `./run test all` unpacks its libraries into build/arm64.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
cmake_path(SET unpacked NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/arm64/usr)
list(APPEND CMAKE_PREFIX_PATH ${unpacked})
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
