#pragma once

#include <duckdb/common/multi_file/base_file_reader.hpp>

#include <cstdint>
#include <functional>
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
  /// For a list's item that is the only field of a repeated group: the field's name. The reader leaves the group out.
  std::optional<std::string> only_field;
  /// Whether, by Parquet's rules for older lists, that group is the list's item and not just a level of the list.
  bool is_group_the_item = false;
  Bytes bytes = Bytes::Plain;
  int scale = 0;
  /// Whether a time is an instant, and not a wall-clock time.
  bool is_instant = false;
  /// The time zone in which an instant is shown, if that is not the session's zone.
  std::optional<formats::TimeZone> clock;
  /// The writer's time zone. Set only if the file counts days before 15 October 1582 in the Julian calendar.
  std::optional<formats::TimeZone> julian_zone;
  std::optional<std::int32_t> field_id;

  // The last two are set by a table format that knows more than the file does.
  /// Gives the table's values. A part of the type SQLNULL that has this is not in the file, and ignores its source.
  std::function<void(duckdb::Vector& source, duckdb::Vector& target, duckdb::idx_t rows)> convert;
  /// Whether this is a struct in place of which the reader returns its first part.
  bool is_left_out = false;
};

// Each `reader` here comes from `open_parquet`, and has not started.

/// The names of a file's columns, as the file spells them.
std::vector<std::string> stored_names(duckdb::BaseFileReader& reader);
std::vector<std::optional<std::int32_t>> stored_ids(duckdb::BaseFileReader& reader);
bool has_rows(duckdb::BaseFileReader& reader);

/// How a table wants a column read.
struct Demands {
  /// INT96 is read as bytes, because the reader drops its nanoseconds.
  bool is_exact = false;
  /// Called before a string that is not UTF-8 is repaired, on any thread. If empty, strings are read as bytes.
  std::function<void()> on_repair;
};

/// Describes a column from the file's schema and its writer's metadata, and must be called once before the column is
/// read. Makes the reader return as bytes any value that it would misread, and drop statistics that may be ordered
/// differently from the values. Throws Unsupported, or InvalidArgument for an unknown time zone.
StoredType prepare_column(duckdb::BaseFileReader& reader, std::size_t column, Demands demands);

}  // namespace dipper::engine::duck
