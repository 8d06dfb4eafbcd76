find_package(PkgConfig REQUIRED)
pkg_check_modules(ambit_zmq REQUIRED IMPORTED_TARGET GLOBAL libzmq>=4.3)

# The programs need this too, and a shared client library hides it.
add_library(ambit_wire OBJECT utf8.cpp wire.cpp)
set_target_properties(ambit_wire PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(ambit_wire PUBLIC include ..)
target_link_libraries(ambit_wire PUBLIC ambit::ambit ambit_proto PkgConfig::ambit_zmq)
ambit_warnings(ambit_wire)

add_library(ambit_client control.cpp endpoints.cpp keys.cpp publisher.cpp router.cpp subscriber.cpp)
add_library(ambit::client ALIAS ambit_client)
set_target_properties(ambit_client PROPERTIES EXPORT_NAME client)
ambit_library(ambit_client)
ambit_warnings(ambit_client)
target_include_directories(ambit_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(ambit_client PUBLIC ambit::ambit $<BUILD_INTERFACE:ambit_proto> protobuf::libprotobuf-lite
    PRIVATE $<BUILD_INTERFACE:ambit_wire> PkgConfig::ambit_zmq)
