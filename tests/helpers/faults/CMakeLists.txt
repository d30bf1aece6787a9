add_library(faults MODULE faults.cpp)
set_target_properties(faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} PREFIX "")
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS})
