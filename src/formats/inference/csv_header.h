#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace dipper::formats::inference {

/// A row's fields, without their quotes and outer spaces.
using Cells = std::vector<std::string>;

enum class Heading : std::uint8_t {
  No,
  /// Nothing speaks for or against a header, or some of each does.
  Perhaps,
  Yes,
};

/// Whether the first of the rows names the columns of the others.
Heading judge_header(std::span<const Cells> rows);
/// Whether the text is a usual name for a column, or ends with one.
bool is_usual_heading(const std::string& text);

/// Distinct names in lower case. A column without a heading is named by its place, as `_c0`.
std::vector<std::string> column_names(const Cells& headings, std::size_t width);

}  // namespace dipper::formats::inference
