find_path(AMBIT_XXHASH_INCLUDE xxhash.h REQUIRED)
if(CMAKE_SYSTEM_NAME STREQUAL Generic)
    # Bare metal has one target, which needs only Highway's headers.
    find_path(AMBIT_HWY_INCLUDE hwy/highway.h REQUIRED)
    add_library(hwy::hwy INTERFACE IMPORTED)
    target_include_directories(hwy::hwy INTERFACE ${AMBIT_HWY_INCLUDE})
    target_compile_definitions(hwy::hwy INTERFACE HWY_COMPILE_ONLY_SCALAR)
else()
    find_package(hwy 1.0 REQUIRED)
    find_package(Eigen3 3.4 REQUIRED NO_MODULE)
endif()

add_library(ambit
    src/status.cpp
    src/kernels/dense.cpp
    src/kernels/fuzzy.cpp
    src/kernels/levels.cpp
    src/kernels/nearest.cpp
    src/kernels/sums.cpp
    src/kernels/ward.cpp
    src/batch/census.cpp
    src/batch/clustering.cpp
    src/batch/methods/art.cpp
    src/batch/methods/fuzzy.cpp
    src/batch/methods/geodesic.cpp
    src/batch/methods/graph.cpp
    src/batch/methods/gustafson_kessel.cpp
    src/batch/methods/kmeans.cpp
    src/batch/methods/linkage.cpp
    src/batch/methods/medians.cpp
    src/batch/methods/medoids.cpp
    src/batch/methods/som.cpp
    src/batch/methods/supervised.cpp
    src/batch/methods/wcd.cpp
    src/batch/partition.cpp
    src/batch/solver.cpp
    src/batch/space.cpp
    src/batch/split_merge.cpp
    src/batch/swap_search.cpp
    src/batch/tile.cpp
    src/batch/tracker.cpp
    src/batch/work.cpp
    src/batch/workbench.cpp
    src/stream/assigner.cpp
    src/stream/births.cpp
    src/stream/codebook.cpp
    src/stream/contexts.cpp
    src/stream/derive.cpp
    src/stream/engine.cpp
    src/stream/gaps.cpp
    src/stream/geometry.cpp
    src/stream/holding.cpp
    src/stream/learner.cpp
    src/stream/ledger.cpp
    src/stream/merge.cpp
    src/stream/mini_batch.cpp
    src/stream/model.cpp
    src/stream/overlay.cpp
    src/stream/regroup.cpp
    src/stream/reorganiser.cpp
    src/stream/reservoir.cpp
    src/stream/scales.cpp
    src/stream/sketch.cpp
    src/stream/state.cpp
    src/stream/succession.cpp
    src/stream/tables.cpp
    src/stream/timetable.cpp
    src/stream/warm_up.cpp
    src/fusion/answering.cpp
    src/fusion/backlog.cpp
    src/fusion/bank.cpp
    src/fusion/classifier.cpp
    src/fusion/fixed.cpp
    src/fusion/fuser.cpp
    src/fusion/metric.cpp
    src/fusion/panel.cpp
    src/fusion/router.cpp
    src/fusion/standings.cpp
    src/fusion/teaching.cpp
    src/fusion/trainer.cpp
    src/signal/alarm.cpp
    src/signal/bands.cpp
    src/signal/norm.cpp
    src/signal/windows.cpp
    src/snapshot/codebook_copy.cpp
    src/snapshot/load.cpp
    src/snapshot/save.cpp
    src/c/c_model.cpp
    src/c/c_windows.cpp
    src/table/fit.cpp
    src/table/indices.cpp)
add_library(ambit::ambit ALIAS ambit)
ambit_warnings(ambit)
ambit_library(ambit)
target_compile_features(ambit PUBLIC cxx_std_20)
target_include_directories(ambit PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
if(CMAKE_SYSTEM_NAME STREQUAL Generic)
    target_link_libraries(ambit PRIVATE $<BUILD_INTERFACE:hwy::hwy>)
else()
    target_link_libraries(ambit PRIVATE hwy::hwy INTERFACE Eigen3::Eigen "$<$<LINK_LANGUAGE:C>:stdc++;m>")
endif()
target_include_directories(ambit SYSTEM PRIVATE ${AMBIT_XXHASH_INCLUDE})

# The kernels choose where to fuse a multiply and an add. Left to the compiler, a sample alone and the same sample in
# a tile could round differently.
target_compile_options(ambit PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-exceptions)
# Unoptimised vector code is hundreds of times slower: too slow for the tests, or for a project without a build type.
target_compile_options(ambit PRIVATE $<$<OR:$<CONFIG:Sanitize>,$<CONFIG:>>:-O2>)
# The kernels keep vectors in arrays, which needs a fixed vector size.
target_compile_definitions(ambit PRIVATE "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
# Each kernel's file includes itself, and the other files read few headers.
set_target_properties(ambit PROPERTIES UNITY_BUILD OFF)
# GCC would keep each sum of integers in two registers, which makes the screen half as fast.
set_source_files_properties(src/kernels/nearest.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-tree-pre>)
