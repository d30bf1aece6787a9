#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "common/config/properties.h"
#include "formats/hive/separated.h"

namespace dipper::formats::inference {

/// How many of a file's first bytes `shape_of_csv` wants.
inline constexpr std::size_t kShapeBytes = std::size_t{192} << 10;

/// What the start of a CSV file shows about all of it.
struct CsvShape {
  /// Whether the row holds no data: it has only separators, or repeats the header.
  [[nodiscard]] bool is_filler(std::string_view row) const;

  /// A file of one column has a separator that text does not hold.
  FileDialect dialect;
  /// A name for each field. Empty if the file has no row.
  std::vector<std::string> names;
  bool has_header = false;
  /// The header's text, unless it may be data.
  std::string header;
  /// The offset of the first row of data.
  std::size_t first_row = 0;
  /// What the user should know about how the file is read. May be empty.
  std::string remark;
};

/// Finds the separator, any title and the header. `is_all` says that nothing follows `start`. The same bytes and
/// settings always give the same shape, so every thread and worker can find it for itself. Throws InvalidArgument for a
/// setting, and Malformed if no row ends in `start`.
CsvShape shape_of_csv(std::string_view start, bool is_all, const Properties& settings);

/// Whether a text begins with a JSON object, or with an array of objects.
bool begins_as_json(std::string_view start);

}  // namespace dipper::formats::inference
