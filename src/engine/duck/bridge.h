#pragma once

#include <duckdb.hpp>
#include <duckdb/main/client_context_state.hpp>

#include <vector>

#include "common/error.h"
#include "engine/database.h"
#include "formats/column.h"

/// The only code that uses DuckDB's C++ interface.
namespace dipper::engine::duck {

void register_functions(duckdb::ExtensionLoader& loader);
void register_topic_scan(duckdb::ExtensionLoader& loader);
void register_record_columns(duckdb::ExtensionLoader& loader);
void register_parquet_scan(duckdb::ExtensionLoader& loader);
void register_text_scan(duckdb::ExtensionLoader& loader);
void register_file_sink(duckdb::ExtensionLoader& loader);

/// The format of a COPY that writes to the running job's target.
inline constexpr const char* kFileSink = "table_files";

/// The job that a connection is running, where DuckDB's callbacks can find it.
struct RunningJob : duckdb::ClientContextState {
  static RunningJob& of(duckdb::ClientContext& context) {
    return *context.registered_state->GetOrCreate<RunningJob>("dipper");
  }

  Job job;
  /// Set while the job writes files.
  const FileTarget* target = nullptr;
};

duckdb::LogicalType logical_type(const Type& type);
/// Flattens the vector unless it is a constant that is not nested.
formats::ColumnReader reader_of(duckdb::Vector& vector, const Type& type, std::size_t rows);
inline formats::ColumnWriter writer_of(duckdb::Vector& vector, const Type& type) {
  return {reinterpret_cast<duckdb_vector>(&vector), type};
}

/// DuckDB keeps only the text and the extra fields of an exception, and adds to the text, so an Error crosses it in the
/// fields.
[[noreturn]] void throw_through_duckdb(const Error& error);
inline bool is_dippers(const duckdb::ErrorData& failure) { return failure.ExtraInfo().contains("dipper_code"); }
/// The Error that crossed DuckDB, or DuckDB's own failure in Hive's terms.
Error to_error(const duckdb::ErrorData& failure);

/// Lets a scan whose query needs no column give one that stays unwritten.
duckdb::virtual_column_map_t empty_column(duckdb::ClientContext& client,
                                          duckdb::optional_ptr<duckdb::FunctionData> data);

/// Runs Dipper's code inside one of DuckDB's callbacks.
template <typename Step>
auto guarded(Step step) {
  try {
    return step();
  } catch (const Error& error) {
    throw_through_duckdb(error);
  }
}

}  // namespace dipper::engine::duck
