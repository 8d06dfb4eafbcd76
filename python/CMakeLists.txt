find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind 2.2 CONFIG REQUIRED)

function(ambit_module name source library)
    nanobind_add_module(${name} NOMINSIZE NB_SUPPRESS_WARNINGS ${source})
    target_include_directories(${name} PRIVATE ../daemon)
    target_link_libraries(${name} PRIVATE ${library})
    target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL)
    ambit_warnings(${name})
    nanobind_add_stub(${name}_stub MODULE ${name} OUTPUT ${name}.pyi PYTHON_PATH $<TARGET_FILE_DIR:${name}> DEPENDS ${name})
    install(TARGETS ${name} DESTINATION ambit)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pyi DESTINATION ambit)
endfunction()

ambit_module(_core bindings/core.cpp ambit::ambit)
# Apart, so that the estimators load without ZeroMQ and Protobuf.
if(AMBIT_CLIENT)
    ambit_module(_client bindings/client.cpp ambit::client)
endif()
