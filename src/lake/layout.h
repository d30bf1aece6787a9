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
#include "lake/storage_format.h"

namespace dipper::lake {

/// The definition of a table that is stored as files.
struct Definition {
  /// The table's name, for messages.
  std::string name;
  std::vector<Field> columns;
  std::vector<Field> keys;
  std::string serde;
  Properties properties;
};

/// How a table's rows are arranged in folders and files. The constructor checks the definition, and touches no file.
/// Thread-safe.
struct Layout {
  enum class BadRecords : std::uint8_t { Fail, Null, Skip };

  /// `stored_columns` are the columns as the file format types them. `engine::layout_of` supplies them. Throws Error.
  Layout(Definition of, std::vector<Field> stored_columns);

  /// The stored columns, then the partition keys.
  [[nodiscard]] std::vector<Field> all_columns() const;

  Definition definition;
  /// The table's name, for messages.
  std::string name;
  /// The columns that the files store. A SerDe may have changed the declared types.
  std::vector<Field> columns;
  std::vector<Field> keys;
  /// A writer starts a new file once the current file passes this size.
  std::uint64_t file_bytes;

  BadRecords bad_records;

  /// The session's time zone, in which instants are shown.
  formats::TimeZone zone;
};

}  // namespace dipper::lake
