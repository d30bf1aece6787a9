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

/// How a Parquet file holds a column, or a part of one.
struct StoredType {
  /// What a BLOB stands for, where DuckDB would not read the value whole.
  enum class Bytes : std::uint8_t { Plain, Int96, WideDecimal };

  std::string name;
  /// As the reader gives it.
  duckdb::LogicalType type;
  std::vector<StoredType> parts;
  Bytes bytes = Bytes::Plain;
  int scale = 0;
  /// Whether a time is an instant, and not the reading of a clock.
  bool is_instant = false;
  /// The clock on which an instant shows, if that is not the session's.
  std::optional<formats::TimeZone> clock;
  /// Set if days before 15 October 1582 are those of the Julian calendar: the zone in which the writer counted them.
  std::optional<formats::TimeZone> julian_zone;
};

/// Describes a file's columns, from its schema and what its writer has noted. It first has the reader give as bytes
/// what it would misread, and forget statistics that may be in another order than the values. `is_exact` includes
/// INT96, whose nanoseconds the reader drops. The reader must be of Parquet, and not have begun.
/// Throws InvalidArgument for an unknown zone.
std::vector<StoredType> read_footer(duckdb::BaseFileReader& reader, bool is_exact);

/// As `Connection::stored_type`. Throws DuckDB's exceptions, or UnknownName.
Type column_type(duckdb::ClientContext& client, std::unique_ptr<storage::Reader> file, const std::string& column);

}  // namespace dipper::engine::duck
