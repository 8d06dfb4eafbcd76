cmake_minimum_required(VERSION 3.25)
project(ambit VERSION 0.1.0 DESCRIPTION "Fixed-memory streaming clustering" LANGUAGES CXX)

option(AMBIT_DAEMON "Build the client library, ambitd and ambit" ${PROJECT_IS_TOP_LEVEL})
option(AMBIT_TESTS "Build the tests, benchmarks and examples" ${PROJECT_IS_TOP_LEVEL})
option(AMBIT_STRICT "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
    endif()
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

function(ambit_warnings target)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion $<$<BOOL:${AMBIT_STRICT}>:-Werror>)
endfunction()

add_subdirectory(lib)
if(AMBIT_DAEMON)
    add_subdirectory(proto)
    add_subdirectory(daemon)
endif()
if(AMBIT_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
