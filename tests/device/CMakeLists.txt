# Each program twice: linked as firmware is, and with the start-up code that an emulator needs.
function(ambit_firmware name must_not_link)
    foreach(target ${name} ${name}_emulated)
        add_executable(${target} ${name}.cpp)
        target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/tests)
        target_link_libraries(${target} PRIVATE ambit::ambit)
        ambit_warnings(${target})
    endforeach()
    target_link_options(${name} PRIVATE --specs=nano.specs --specs=nosys.specs)
    target_sources(${name}_emulated PRIVATE reset.cpp)
    target_link_options(${name}_emulated PRIVATE --specs=rdimon.specs -Wl,--section-start=.vectors=0,--undefined=vectors)

    add_test(NAME ${name}_links_only_what_it_names COMMAND ${CMAKE_NM} --demangle $<TARGET_FILE:${name}>)
    set_tests_properties(${name}_links_only_what_it_names PROPERTIES
        PASS_REGULAR_EXPRESSION "ambit::Model::create"
        FAIL_REGULAR_EXPRESSION "malloc|operator new|__cxa_throw|typeinfo|${must_not_link}")
    add_test(NAME ${name}_runs COMMAND qemu-system-arm -M mps2-an386 -semihosting -display none -serial none
        -kernel $<TARGET_FILE:${name}_emulated>)
    set_tests_properties(${name}_runs PROPERTIES TIMEOUT 120)
endfunction()

ambit_firmware(firmware "fuzzy_kernels|ambit::fusion|ambit::signal")
ambit_firmware(classifying "fuzzy_kernels|ambit::signal")
ambit_firmware(monitoring "fuzzy_kernels|ambit::fusion")
