#pragma once

#include <duckdb/common/multi_file/multi_file_states.hpp>

#include "engine/files/plan.h"

namespace dipper::engine::duck {

class Survey;

/// What a scan wants of each of its files.
struct ScanRequest {
  const FilePlan& plan;
  const duckdb::vector<duckdb::ColumnIndex>& columns;
  /// May be null.
  const duckdb::TableFilterSet* filters;
  /// What the optimiser was told of the files. May be null.
  const Survey* survey;
};

/// Sets up a Parquet file's reader to return a scan's columns and apply its filters. As in Hive, columns match by name
/// in any letter case, a missing column is NULL, and the table's type wins. An Iceberg table's match by field id.
/// Returns false if no row of the file can pass the filters. Throws Error.
bool map_columns(duckdb::ClientContext& client, const ScanRequest& request, const lake::DataFile& file,
                 duckdb::MultiFileReaderData& opened);

/// For each of the table's columns, the index of the file's column that holds its values as they are, if there is one
/// and its type is not nested. The reader cannot scan afterwards. Throws Error.
std::vector<std::optional<std::size_t>> unchanged_columns(const lake::Table& table, const lake::DataFile& file,
                                                          duckdb::BaseFileReader& reader);

/// Whether a file has any of the table's columns.
bool has_declared_column(const lake::Layout& layout, duckdb::BaseFileReader& reader);
/// The error for a scan none of whose files has any of the table's columns. `reader` is that of one of the files.
Error no_declared_column(const lake::Layout& layout, const lake::DataFile& file, duckdb::BaseFileReader& reader);

}  // namespace dipper::engine::duck
