find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests EXCLUDE_FROM_ALL ${sources})
dipper_group_sources(unit_tests)
target_compile_definitions(unit_tests PRIVATE DIPPER_CASES="${PROJECT_SOURCE_DIR}/tests/cases")
target_link_libraries(unit_tests PRIVATE dipper_server GTest::gtest rapidcheck)
