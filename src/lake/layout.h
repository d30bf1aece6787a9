#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/config/properties.h"
#include "common/types/type.h"
#include "formats/format.h"
#include "formats/text/time_zone.h"

namespace dipper::lake {

inline constexpr std::string_view kParquetSerde = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe";
inline constexpr std::string_view kDelimitedSerde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
inline constexpr std::string_view kJsonSerde = "org.apache.hadoop.hive.serde2.JsonSerDe";

/// All that defines a table's files.
struct Definition {
  /// For messages.
  std::string name;
  std::vector<Field> columns;
  std::vector<Field> keys;
  std::string serde;
  Properties properties;
};

/// How a table's rows lie in its folders and files. Making one checks the definition, and touches no file.
/// Thread-safe.
struct Layout {
  enum class BadRecords : std::uint8_t { Fail, Null, Skip };

  /// Throws Error.
  explicit Layout(Definition of);

  /// Those of the files, then the keys.
  [[nodiscard]] std::vector<Field> all_columns() const;

  Definition definition;
  /// For messages.
  std::string name;
  /// Those that the files hold. A SerDe may have changed their types.
  std::vector<Field> columns;
  std::vector<Field> keys;
  /// A writer begins another file past this size.
  std::uint64_t file_bytes;

  /// The format of a line, or null for Parquet.
  std::unique_ptr<formats::Format> text;
  std::int64_t header_lines;
  std::int64_t footer_lines;
  BadRecords bad_records;

  // Parquet's.
  std::string compression;
  bool by_position;
  /// The session's, on whose clock instants show.
  formats::TimeZone zone;
};

}  // namespace dipper::lake
