#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/files/text/options.h"
#include "formats/inference/csv_shape.h"
#include "lake/lines.h"

namespace dipper::engine::duck {

/// What the lines before a file's rows tell about those rows.
struct Preamble {
  /// Has no separator unless the table's format has one.
  formats::FileDialect dialect;
  /// For each field of a row, the column that takes it.
  std::vector<std::optional<std::size_t>> columns;
  /// Whether the first row holds the columns' names, though the table declares no header.
  bool has_undeclared_header = false;
  /// What the user should know about how the file is read. May be empty.
  std::string remark;
  /// Set if the file's own start says how it is read.
  std::optional<formats::inference::CsvShape> shape;
};

/// Takes a file's `sep=` line and header off `lines`. Throws Error, also if the header leaves open where a field goes.
Preamble read_preamble(lake::Lines& lines, const std::string& path, const lake::Layout& layout,
                       const TextOptions& options);

}  // namespace dipper::engine::duck
