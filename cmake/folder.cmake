# In a unity build, each directory's sources are compiled as one, which parses and instantiates what they share once.
function(dipper_group_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Makes the library dipper_<name> from src/<name>.
#
# Each library's include path holds one link, to its own folder. A file that includes a folder which its library
# does not use therefore fails to compile.
function(dipper_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  set(view ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${view}/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  add_library(dipper_${name} STATIC ${sources})
  dipper_group_sources(dipper_${name})
  list(TRANSFORM arg_USES PREPEND dipper_)
  target_include_directories(dipper_${name} PUBLIC ${view})
  target_link_libraries(dipper_${name} PUBLIC ${arg_USES} ${arg_LIBRARIES} Threads::Threads)
endfunction()
