set(bare --specs=nano.specs --specs=nosys.specs)
set(emulated --specs=rdimon.specs -Wl,--section-start=.vectors=0,--undefined=vectors)
foreach(part reset bare_board emulated_board)
    add_library(${part} OBJECT ${part}.cpp)
    ambit_warnings(${part})
endforeach()

# Each program twice: linked as firmware is, and with the start-up code that an emulator needs.
function(ambit_firmware name must_not_link)
    foreach(target ${name} ${name}_emulated)
        add_executable(${target} ${name}.cpp)
        target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/tests)
        target_link_libraries(${target} PRIVATE ambit::ambit)
        ambit_warnings(${target})
    endforeach()
    target_link_options(${name} PRIVATE -fno-lto ${bare})
    target_link_libraries(${name}_emulated PRIVATE reset)
    target_link_options(${name}_emulated PRIVATE -fno-lto ${emulated})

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

# learner.cpp on one of the boards, with these definitions.
function(ambit_learner name board)
    add_executable(${name}_${board} learner.cpp)
    target_compile_definitions(${name}_${board} PRIVATE ${ARGN})
    target_link_libraries(${name}_${board} PRIVATE ambit::ambit ${board}_board $<$<STREQUAL:${board},emulated>:reset>)
    target_link_options(${name}_${board} PRIVATE ${${board}})
    ambit_warnings(${name}_${board})
endfunction()

foreach(board bare emulated)
    ambit_learner(kmeans ${board})
    ambit_learner(fuzzy ${board} ALGORITHM=fuzzy)
    ambit_learner(snapshots ${board} WITH_SNAPSHOTS)
    ambit_learner(classifiers ${board} WITH_SNAPSHOTS WITH_CLASSIFIERS)
    ambit_learner(windows ${board} WITH_WINDOWS)
endforeach()
# It needs the programs of the release preset too.
ambit_script(test_device.py)
