# From version 22 only Protobuf's own package knows its dependencies; Debian 12 ships none.
find_package(Protobuf CONFIG QUIET GLOBAL)
if(NOT Protobuf_FOUND)
    find_package(Protobuf MODULE REQUIRED GLOBAL)
endif()

add_library(ambit_proto OBJECT ambit/v1/control.proto ambit/v1/feed.proto ambit/v1/publish.proto)
set_target_properties(ambit_proto PROPERTIES POSITION_INDEPENDENT_CODE ON)
protobuf_generate(TARGET ambit_proto)
target_include_directories(ambit_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ambit_proto PUBLIC protobuf::libprotobuf-lite)
