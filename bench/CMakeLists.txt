add_executable(bench_load EXCLUDE_FROM_ALL load.cpp shapes.cpp)
target_link_libraries(bench_load PRIVATE dipper_common PkgConfig::rdkafka)

add_executable(bench_baseline EXCLUDE_FROM_ALL baseline.cpp)
target_link_libraries(bench_baseline PRIVATE dipper_common PkgConfig::rdkafka simdjson::simdjson)
target_compile_options(bench_baseline PRIVATE -O3 -march=native)

add_executable(bench_limit EXCLUDE_FROM_ALL limit.cpp)
target_link_libraries(bench_limit PRIVATE dipper_scan)
