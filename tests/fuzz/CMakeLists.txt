# Each runs briefly and with a fixed seed here, and for long in `./run fuzz`.
function(ambit_fuzzer name library runs)
    add_executable(${name}_fuzz ${name}_fuzz.cpp)
    set_target_properties(${name}_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name}_fuzz PRIVATE ${library})
    target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
    ambit_warnings(${name}_fuzz)
    add_test(NAME ${name}_seeds
        COMMAND ${AMBIT_TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/seeds.py ${name} ${name}_seeds $<TARGET_FILE_DIR:ambitd>)
    add_test(NAME ${name}_fuzz COMMAND ${name}_fuzz -seed=1 -runs=${runs} -timeout=20 ${name}_seeds)
    set_tests_properties(${name}_seeds PROPERTIES FIXTURES_SETUP ${name}_seeds)
    set_tests_properties(${name}_fuzz PROPERTIES FIXTURES_REQUIRED ${name}_seeds)
endfunction()

ambit_fuzzer(message ambit_service 4000)
ambit_fuzzer(config ambit_service 30000)
ambit_fuzzer(snapshot ambit::ambit 10000)
target_include_directories(snapshot_fuzz PRIVATE ../../lib/src)

# Lets the fuzzer see the operands of comparisons. In the library's loops that would cost too much time.
target_compile_options(ambit_service PRIVATE -fsanitize-coverage=trace-cmp)
