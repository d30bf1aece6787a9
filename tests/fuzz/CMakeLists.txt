# The server's frames, without the rest of the server. The folder's own library is the one that clang-tidy reads.
add_library(postgres_wire STATIC EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/src/server/postgres/wire.cpp)
set_target_properties(postgres_wire PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(postgres_wire PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include
                                         INTERFACE ${PROJECT_BINARY_DIR}/include/server)
target_link_libraries(postgres_wire PRIVATE dipper_formats)

add_library(fuzzed INTERFACE)
target_include_directories(fuzzed INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(fuzzed INTERFACE DIPPER_CASES="${PROJECT_SOURCE_DIR}/tests/cases")
target_link_libraries(fuzzed INTERFACE postgres_wire dipper_kafka dipper_metastore)

# Every preset has the targets as unit tests, and libFuzzer's entry points for clang-tidy to read.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cpp)
add_library(fuzz_tests OBJECT EXCLUDE_FROM_ALL ${fuzzers} ${CMAKE_CURRENT_SOURCE_DIR}/targets_test.cpp)
dipper_group_sources(fuzz_tests)
target_link_libraries(fuzz_tests PRIVATE fuzzed quick_to_compile)
target_link_libraries(lower_unit_tests PRIVATE fuzz_tests)

add_library(fuzz_main OBJECT EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(fuzz_main PRIVATE dipper_common)

if(DIPPER_SANITIZERS MATCHES fuzzer)
  foreach(source IN LISTS fuzzers)
    cmake_path(GET source STEM name)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(${name} PRIVATE fuzz_main fuzzed)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
