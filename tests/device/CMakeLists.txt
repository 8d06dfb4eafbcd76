# The same program twice: linked as firmware is, and with the start-up code that an emulator needs.
foreach(name firmware emulated)
    add_executable(${name} firmware.cpp)
    target_include_directories(${name} PRIVATE ${PROJECT_BINARY_DIR}/tests)
    target_link_libraries(${name} PRIVATE ambit::ambit)
    ambit_warnings(${name})
endforeach()
target_link_options(firmware PRIVATE --specs=nano.specs --specs=nosys.specs)
target_sources(emulated PRIVATE reset.cpp)
target_link_options(emulated PRIVATE --specs=rdimon.specs -Wl,--section-start=.vectors=0,--undefined=vectors)

add_test(NAME firmware_links_only_what_it_names COMMAND ${CMAKE_NM} --demangle $<TARGET_FILE:firmware>)
set_tests_properties(firmware_links_only_what_it_names PROPERTIES
    PASS_REGULAR_EXPRESSION "ambit::Model::learn"
    FAIL_REGULAR_EXPRESSION "malloc|operator new|__cxa_throw|typeinfo|fuzzy_kernels")
add_test(NAME firmware_runs
    COMMAND qemu-system-arm -M mps2-an386 -semihosting -display none -serial none -kernel $<TARGET_FILE:emulated>)
set_tests_properties(firmware_runs PROPERTIES TIMEOUT 120)
