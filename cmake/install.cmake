# Installing, and the Debian package.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ambit)
configure_package_config_file(cmake/ambitConfig.cmake.in ambitConfig.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(ambitConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ambitConfig.cmake ${PROJECT_BINARY_DIR}/ambitConfigVersion.cmake
    DESTINATION ${package_dir})

# All paths are relative, so the tree can be moved.
file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH programs_to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

# Users need the packages in `pc_requires`, and those of a static library also those in `inner_requires`.
function(ambit_install_library target headers pc_name pc_requires inner_requires)
    install(TARGETS ${target} EXPORT ${target} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(EXPORT ${target} NAMESPACE ambit:: DESTINATION ${package_dir} FILE ${target}Targets.cmake)
    install(DIRECTORY ${headers}/ TYPE INCLUDE)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN)
    if(NOT BUILD_SHARED_LIBS)
        string(APPEND pc_requires " ${inner_requires}")
        set(pc_runtime "-lstdc++ -lm")
    endif()
    configure_file(cmake/ambit.pc.in ${pc_name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${pc_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

ambit_install_library(ambit lib/include ambit "" libhwy)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
if(TARGET ambit_client)
    ambit_install_library(ambit_client daemon/client/include ambit-client "ambit protobuf-lite" libzmq)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/ambit proto/ambit TYPE INCLUDE
        FILES_MATCHING PATTERN *.pb.h PATTERN *.proto PATTERN *.options)
endif()
if(NOT AMBIT_DAEMON)
    return()
endif()

install(TARGETS ambitd ambit_cli)
if(BUILD_SHARED_LIBS)
    set_target_properties(ambitd ambit_cli PROPERTIES INSTALL_RPATH $ORIGIN/${programs_to_libraries})
endif()
install(FILES daemon/systemd/ambitd@.service DESTINATION lib/systemd/system)
install(FILES daemon/systemd/ambit.sysusers DESTINATION lib/sysusers.d RENAME ambit.conf)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT man/ambit.1 DEPENDS ambitd ambit_cli cmake/man_pages.cmake
        COMMAND ${CMAKE_COMMAND} -DAMBIT=$<TARGET_FILE:ambit_cli> -DAMBITD=$<TARGET_FILE:ambitd>
            -DVERSION=${PROJECT_VERSION} -P ${PROJECT_SOURCE_DIR}/cmake/man_pages.cmake)
    add_custom_target(man_pages ALL DEPENDS man/ambit.1)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR DEB)
    set(CPACK_STRIP_FILES ON)
    set(CPACK_PACKAGE_CONTACT "The Ambit project")
    set(CPACK_PACKAGE_DESCRIPTION "Learns the operating regimes of sensor streams: a library, a daemon and a command line.")
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION science)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libeigen3-dev, libprotobuf-dev")
    set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/debian/postinst)
    set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
    include(CPack)
endif()
