#pragma once

#include <duckdb/common/multi_file/base_file_reader.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/types/type.h"
#include "formats/text/time_zone.h"
#include "storage/storage.h"

namespace dipper::engine::duck {

/// How a Parquet file stores a column, or a part of a nested column.
struct StoredType {
  /// What a BLOB really holds. Values that DuckDB would read with loss are read as BLOBs.
  enum class Bytes : std::uint8_t { Plain, Int96, WideDecimal };

  std::string name;
  /// The type that DuckDB's reader returns.
  duckdb::LogicalType type;
  std::vector<StoredType> parts;
  Bytes bytes = Bytes::Plain;
  int scale = 0;
  /// Whether a time is an instant, and not a wall-clock time.
  bool is_instant = false;
  /// The time zone in which an instant is shown, if that is not the session's zone.
  std::optional<formats::TimeZone> clock;
  /// The writer's time zone. Set only if the file counts days before 15 October 1582 in the Julian calendar.
  std::optional<formats::TimeZone> julian_zone;
};

/// Describes a file's columns from its schema and its writer's metadata. First makes the reader return as bytes any
/// value that it would misread, and drop statistics that may be ordered differently from the values. With `is_exact`,
/// INT96 is read as bytes too, because the reader drops its nanoseconds. `reader` must be a Parquet reader that has not
/// started. Throws InvalidArgument for an unknown time zone.
std::vector<StoredType> read_footer(duckdb::BaseFileReader& reader, bool is_exact);

/// Implements `Connection::stored_type` for Parquet. Throws DuckDB's exceptions, or UnknownName.
Type column_type(duckdb::ClientContext& client, std::unique_ptr<storage::Reader> file, const std::string& column);

}  // namespace dipper::engine::duck
