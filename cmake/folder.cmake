# Up to DIPPER_UNIT_FILES of a directory's sources are compiled as one, which parses and instantiates what they share
# once.
function(dipper_group_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    math(EXPR unit "(0${count_${group}}) / ${DIPPER_UNIT_FILES}")
    math(EXPR count_${group} "0${count_${group}} + 1")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group}${unit})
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

# Gives a folder the structs of a Thrift file, as <name>_types.h.
function(dipper_thrift folder idl)
  cmake_path(GET idl STEM name)
  set(out ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${out})
  # Made while configuring, so that clang-tidy finds them without a build. Unchanged files keep their times.
  execute_process(COMMAND ${THRIFT_COMPILER} --gen cpp:moveable_types,no_default_operators,pure_enums -out ${out} ${idl}
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${idl})
  add_library(dipper_${name} STATIC ${out}/${name}_types.cpp)
  set_target_properties(dipper_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(dipper_${name} PRIVATE -w)
  target_include_directories(dipper_${name} SYSTEM PUBLIC ${out})
  target_link_libraries(dipper_${name} PUBLIC PkgConfig::thrift)
  target_link_libraries(dipper_${folder} PRIVATE dipper_${name})
endfunction()

# Has a source hold the console's files, which ./dev has built into that folder.
function(dipper_embed source folder)
  file(GLOB files ${folder}/*)
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON OBJECT_DEPENDS "${files}"
                                                   COMPILE_DEFINITIONS DIPPER_CONSOLE="${folder}")
endfunction()
