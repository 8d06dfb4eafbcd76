find_package(CLI11 2.1 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus>=3.3)

add_library(ambit_common STATIC common/classifiers.cpp common/codebook_message.cpp common/command_line.cpp
    common/files.cpp common/model_file.cpp common/model_options.cpp common/text.cpp common/window_rows.cpp)
target_include_directories(ambit_common PUBLIC .)
target_compile_definitions(ambit_common PRIVATE AMBIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(ambit_common PUBLIC ambit::client CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json
    PkgConfig::ambit_zmq PRIVATE ambit_wire)

add_library(ambit_service STATIC service/accounts.cpp service/batch_check.cpp service/broadcaster.cpp
    service/config_file.cpp service/controller.cpp service/decoder.cpp service/endpoint.cpp service/examiner.cpp
    service/feeds.cpp service/gatekeeper.cpp service/intake.cpp service/keeper.cpp service/learner.cpp
    service/live_model.cpp service/log.cpp service/port.cpp service/reporter.cpp service/reservation.cpp
    service/server.cpp service/shapes.cpp service/sources.cpp service/store.cpp service/supervision.cpp
    service/tracks.cpp service/waiting_room.cpp)
target_link_libraries(ambit_service PUBLIC ambit_common Threads::Threads
    PRIVATE PkgConfig::systemd PkgConfig::toml spdlog::spdlog)
target_include_directories(ambit_service SYSTEM PRIVATE ${AMBIT_XXHASH_INCLUDE})

add_executable(ambitd service/main.cpp)
target_link_libraries(ambitd PRIVATE ambit_service)

foreach(name index.html refresh.js style.css)
    file(READ cli/dashboard/${name} text)
    file(CONFIGURE OUTPUT dashboard/${name}.inc CONTENT [[R"file(@text@)file"]] @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cli/dashboard/${name})
endforeach()

add_executable(ambit_cli cli/assign.cpp cli/contrast.cpp cli/ctl.cpp cli/dashboard.cpp cli/eval.cpp cli/export.cpp
    cli/feed.cpp cli/fit.cpp cli/fit_report.cpp cli/fitting.cpp cli/keygen.cpp cli/layout.cpp cli/learn.cpp cli/listening.cpp
    cli/main.cpp cli/merge.cpp cli/plot.cpp cli/printing.cpp cli/record.cpp cli/scorecard.cpp cli/show.cpp
    cli/status.cpp cli/study.cpp cli/watch.cpp
    cli/dashboard/history.cpp cli/dashboard/live_view.cpp cli/dashboard/metrics_view.cpp cli/dashboard/web_server.cpp
    cli/plot/chart.cpp cli/plot/projection.cpp cli/plot/scatter.cpp cli/plot/scene.cpp cli/plot/summaries.cpp
    cli/plot/svg.cpp cli/plot/timeline.cpp
    cli/table/columns.cpp cli/table/header.cpp cli/table/input_file.cpp cli/table/lines.cpp
    cli/table/numbers.cpp cli/table/roles.cpp cli/table/row_reader.cpp cli/table/survey.cpp cli/table/table_reader.cpp
    cli/table/time_stamps.cpp)
set_target_properties(ambit_cli PROPERTIES OUTPUT_NAME ambit)
target_include_directories(ambit_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ambit_cli PRIVATE ambit_common FastFloat::fast_float PkgConfig::microhttpd
    Threads::Threads ZLIB::ZLIB)

foreach(target ambit_common ambit_service ambitd ambit_cli)
    ambit_warnings(${target})
endforeach()
