add_library(example_functions MODULE functions.c)
target_include_directories(example_functions PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(example_functions PRIVATE m)
set_target_properties(example_functions PROPERTIES C_STANDARD 11 PREFIX "" OUTPUT_NAME functions)

add_executable(example_query query.c)
target_include_directories(example_query PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(example_query PRIVATE libdipper)
set_target_properties(example_query PROPERTIES C_STANDARD 11 OUTPUT_NAME query
                                               RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
