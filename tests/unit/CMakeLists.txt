find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

# A file that includes only folders below engine/ joins the lower program, which is small enough for CI to build with
# the sanitizers too.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  file(STRINGS ${source} upper_includes REGEX "^#include \"(engine|spark|execution|tables|pipes|statements|session|capi|cli|server)/")
  if(upper_includes)
    list(APPEND upper_sources ${source})
  else()
    list(APPEND lower_sources ${source})
  endif()
endforeach()

add_executable(lower_unit_tests EXCLUDE_FROM_ALL ${lower_sources})
target_link_libraries(lower_unit_tests PRIVATE dipper_scan dipper_security dipper_metastore GTest::gtest_main)
add_executable(upper_unit_tests EXCLUDE_FROM_ALL ${upper_sources})
target_link_libraries(upper_unit_tests PRIVATE dipper_server)

# The tests' own code would otherwise take a third of the sanitizers' build.
add_library(quick_to_compile INTERFACE)
if(DIPPER_SANITIZERS MATCHES undefined)
  target_compile_options(quick_to_compile INTERFACE -Og -fno-sanitize=undefined)
endif()

foreach(program lower_unit_tests upper_unit_tests)
  dipper_group_sources(${program})
  target_compile_definitions(${program} PRIVATE DIPPER_CASES="${PROJECT_SOURCE_DIR}/tests/cases")
  target_link_libraries(${program} PRIVATE GTest::gtest rapidcheck quick_to_compile)
endforeach()
