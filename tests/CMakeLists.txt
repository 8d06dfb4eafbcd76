# The stored snapshots as arrays' contents, for the firmware, which the linter reads from a host build too.
foreach(name version_1 version_2)
    file(READ snapshot/${name}.ambit snapshot HEX)
    string(REGEX REPLACE "(..)" "0x\\1," snapshot "${snapshot}")
    file(CONFIGURE OUTPUT ${name}.inc CONTENT "${snapshot}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS snapshot/${name}.ambit)
endforeach()

# Debian's own, because only it sees Debian's Python packages.
find_program(AMBIT_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
function(ambit_script script)
    cmake_path(GET script STEM name)
    cmake_path(ABSOLUTE_PATH script)
    add_test(NAME ${name} COMMAND ${AMBIT_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${script})
endfunction()

if(CMAKE_SYSTEM_NAME STREQUAL Generic)
    add_subdirectory(device)
    return()
endif()

find_package(Catch2 REQUIRED)
find_package(hwy REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(test_support STATIC support/lessons.cpp support/methods.cpp support/streams.cpp)
if(Catch2_VERSION VERSION_LESS 3)
    target_sources(test_support PRIVATE support/main.cpp)
    set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
    target_link_libraries(test_support PUBLIC Catch2::Catch2WithMain)
    target_compile_definitions(test_support PUBLIC AMBIT_CATCH2_3)
endif()
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC ambit::ambit Catch2::Catch2)
target_compile_definitions(test_support PUBLIC AMBIT_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
# The time goes into the library, so optimising the tests would only slow the build.
target_compile_options(test_support PUBLIC -O0)
ambit_warnings(test_support)

function(ambit_test name)
    add_executable(${name} ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name} PRIVATE test_support)
    ambit_warnings(${name})
    add_test(NAME ${name} COMMAND ${name})
endfunction()

# A shared library hides its kernels.
if(NOT BUILD_SHARED_LIBS)
    ambit_test(kernel_tests kernels/dense_test.cpp kernels/kernels_test.cpp kernels/shortcuts_test.cpp)
    target_include_directories(kernel_tests PRIVATE ../lib/src)
    target_link_libraries(kernel_tests PRIVATE hwy::hwy rapidcheck)
    target_compile_definitions(kernel_tests PRIVATE $<TARGET_PROPERTY:ambit,COMPILE_DEFINITIONS>)
endif()

ambit_test(model_tests batch/search_test.cpp snapshot/snapshot_test.cpp stream/identity_test.cpp
    stream/interface_test.cpp stream/novelty_test.cpp stream/numbers_test.cpp stream/time_test.cpp)

ambit_test(fusion_tests fusion/classifiers_test.cpp fusion/experts_test.cpp fusion/router_test.cpp
    fusion/training_test.cpp c/interface_test.cpp)

ambit_test(method_tests methods/conformance_test.cpp methods/shapes_test.cpp signal/alarm_test.cpp)

ambit_test(property_tests fusion/backlog_test.cpp signal/windows_test.cpp stream/property_test.cpp)
target_link_libraries(property_tests PRIVATE rapidcheck)

if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
    # It replaces malloc, as the sanitizers do.
    ambit_test(allocation_tests stream/allocation_test.cpp)
    add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()

if(AMBIT_DAEMON)
    ambit_test(client_tests client/client_test.cpp client/fusion_test.cpp)
    target_link_libraries(client_tests PRIVATE ambit::client)
    target_compile_definitions(client_tests PRIVATE AMBITD="$<TARGET_FILE:ambitd>")
    add_dependencies(client_tests ambitd)

    file(GLOB scripts CONFIGURE_DEPENDS end_to_end/test_*.py)
    foreach(script ${scripts})
        cmake_path(GET script STEM name)
        ambit_script(${script})
        set_tests_properties(${name} PROPERTIES
            ENVIRONMENT "AMBIT_BIN=$<TARGET_FILE_DIR:ambitd>;$<$<CONFIG:Sanitize>:AMBIT_SANITIZED=1>")
    endforeach()
endif()

if(AMBIT_FUZZ)
    add_subdirectory(fuzz)
endif()
