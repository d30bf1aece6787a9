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

  /// `stored_columns` are the columns as the file format has them. `engine::layout_of` supplies those. Throws Error.
  Layout(Definition of, std::vector<Field> stored_columns);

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

  BadRecords bad_records;

  /// The session's, on whose clock instants show.
  formats::TimeZone zone;
};

}  // namespace dipper::lake
