#pragma once

#include <duckdb/common/multi_file/base_file_reader.hpp>

#include <functional>
#include <string>
#include <vector>

#include "formats/vectors/column.h"
#include "iceberg/table_scan.h"

namespace dipper::engine::duck {

/// Reads some columns of a data file or a delete file on the calling thread, in order, and applies no deletes. If
/// `only_text` is not empty, row groups in which the first column lacks that text may be left out. Throws DuckDB's
/// exceptions.
void read_fields(duckdb::ClientContext& client, const iceberg::TableScan& scan, const iceberg::ContentFile& file,
                 const std::vector<iceberg::NestedField>& fields, const std::function<void(formats::RowsView)>& visit,
                 const std::string& only_text = {});

/// Throws BadRecord unless the Parquet file has as many rows as its manifest says.
void require_row_count(const iceberg::ContentFile& file, duckdb::BaseFileReader& reader);

}  // namespace dipper::engine::duck
