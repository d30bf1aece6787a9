cmake_minimum_required(VERSION 3.29)
project(dipper VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS ON) # DECIMAL needs __int128.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-fno-semantic-interposition -Wall -Wextra -Wno-missing-field-initializers -Werror)
# It mistakes the files that are compiled as one for headers.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
if(DIPPER_SANITIZERS)
  # The vptr check needs type information that DuckDB's library does not export.
  add_compile_options(-fsanitize=${DIPPER_SANITIZERS} -fno-sanitize=vptr -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -Wno-maybe-uninitialized)
  add_link_options(-fsanitize=${DIPPER_SANITIZERS})
endif()
add_link_options(LINKER:--as-needed)

include(cmake/dependencies.cmake)
include(cmake/folder.cmake)

# A folder may include only the folders that it uses, which come from the rows above it here.
dipper_folder(common LIBRARIES fmt::fmt ICU::uc)
dipper_folder(settings USES common)
dipper_folder(net USES settings LIBRARIES CURL::libcurl OpenSSL::SSL PkgConfig::libsasl2 PkgConfig::krb5
                                      PkgConfig::krb5-gssapi PkgConfig::thrift AWS::aws-c-auth)
dipper_folder(storage USES net LIBRARIES pugixml::pugixml nlohmann_json::nlohmann_json)
dipper_folder(hiveql USES settings)
dipper_folder(catalog USES common LIBRARIES PkgConfig::sqlite3 nlohmann_json::nlohmann_json)
dipper_folder(kafka USES net LIBRARIES PkgConfig::rdkafka PkgConfig::liblz4 PkgConfig::libzstd Snappy::snappy
                                       PkgConfig::libisal nlohmann_json::nlohmann_json)
dipper_folder(formats USES storage LIBRARIES duckdb simdjson::simdjson ICU::i18n OpenSSL::Crypto protobuf::libprotobuf
                                             absl::log_globals nlohmann_json::nlohmann_json hwy::hwy
                                             ZLIB::ZLIB Snappy::snappy PkgConfig::libzstd PkgConfig::libpcre2-8)
target_link_libraries(dipper_formats PRIVATE BZip2::BZip2 PkgConfig::liblz4 PkgConfig::libisal)
dipper_folder(scan USES kafka formats storage LIBRARIES PkgConfig::libxxhash)
dipper_folder(lake USES catalog formats storage LIBRARIES ZLIB::ZLIB)
target_link_libraries(dipper_lake PRIVATE BZip2::BZip2 PkgConfig::liblz4 PkgConfig::libisal)
dipper_folder(iceberg USES lake LIBRARIES nlohmann_json::nlohmann_json)
dipper_folder(security USES catalog kafka formats LIBRARIES ICU::i18n PkgConfig::ldap PkgConfig::libxcrypt)
dipper_folder(engine USES scan iceberg hiveql LIBRARIES PkgConfig::libpcre2-8 pugixml::pugixml ZLIB::ZLIB orc
                                                        nlohmann_json::nlohmann_json hwy::hwy_contrib ${CMAKE_DL_LIBS})
dipper_folder(metastore USES iceberg hiveql LIBRARIES nlohmann_json::nlohmann_json)
dipper_folder(spark USES engine)
dipper_folder(execution USES spark security metastore)
dipper_folder(tables USES execution)
dipper_folder(pipes USES tables)
dipper_folder(statements USES pipes)
dipper_folder(session USES statements)
dipper_folder(capi USES session)
dipper_folder(cli USES session LIBRARIES CLI11::CLI11 PkgConfig::libedit)
dipper_folder(server USES session)
dipper_thrift(server src/server/hive/wire.thrift)
dipper_embed(src/server/web/assets.cpp ${PROJECT_SOURCE_DIR}/build/console)
if(DIPPER_SANITIZERS)
  # Thrift's headers keep a type's byte in an enum before they check it.
  foreach(target net metastore server wire)
    target_compile_options(dipper_${target} PRIVATE -fno-sanitize=enum)
  endforeach()
endif()
target_compile_definitions(dipper_common PUBLIC DIPPER_VERSION="${PROJECT_VERSION}")
target_include_directories(dipper_engine PUBLIC include)
# These hold DuckDB's own copy of Thrift, so only the files that adapt its Parquet code see them, and before Apache's.
file(GLOB parquet_reader CONFIGURE_DEPENDS src/engine/files/parquet/reader/*.cpp
     src/engine/files/parquet/writer/*.cpp)
set_source_files_properties(src/engine/files/parquet/footer.cpp ${parquet_reader} PROPERTIES COMPILE_OPTIONS
                            "-I${DUCKDB_INCLUDE_DIR}/parquet;-Wno-unused-parameter")
# Highway compiles each of these once for every kind of processor, by having it include itself.
set_source_files_properties(src/formats/simd/find_bytes.cpp src/formats/simd/json_tokens.cpp
                            src/formats/simd/match_layout.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# GCC would join a decoder's small stores and loads into vectors, and the processor then waits for them.
target_compile_options(dipper_formats PRIVATE -fno-tree-slp-vectorize)

add_executable(dipper src/main.cpp)
# The sanitizers bring their own operator new.
if(NOT DIPPER_SANITIZERS)
  target_sources(dipper PRIVATE src/new_delete.cpp)
endif()
# Most of the symbols that are looked up at every start are DuckDB's own, so its library is searched first.
target_link_options(dipper PRIVATE LINKER:--push-state,--no-as-needed,${DUCKDB_LIBRARY},--pop-state)
target_link_libraries(dipper PRIVATE dipper_cli dipper_server)

add_library(libdipper SHARED src/library.cpp)
set_target_properties(libdipper PROPERTIES OUTPUT_NAME dipper LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_libraries(libdipper PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,dipper_capi>)
target_link_options(libdipper PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/capi/exports.map)

add_subdirectory(bench)
add_subdirectory(examples)
add_subdirectory(tests/unit)
add_subdirectory(tests/helpers/faults)
add_subdirectory(tests/helpers/ranger)
add_subdirectory(tests/fuzz)
