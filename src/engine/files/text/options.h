#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "formats/hive/separated.h"
#include "lake/layout.h"

namespace dipper::engine::duck {

/// The property that marks the text files of a path in FROM. For CSV, it has the letter of each column's
/// `formats::inference::CellStyle`. No statement can set it.
inline constexpr const char* kSniffedKey = "dipper.path.styles";

/// How the files of a text table are written. Thread-safe.
struct TextOptions {
  enum class Syntax : std::uint8_t { Delimited, Csv, Regex, Json };
  enum class HeaderMatch : std::uint8_t { Auto, Name, Position };

  /// Throws Error.
  explicit TextOptions(const lake::Definition& table);

  /// Null unless the rows are lines, and the syntax is Delimited or Csv.
  [[nodiscard]] const formats::SeparatedFormat* separated() const {
    return is_sequence ? nullptr : dynamic_cast<const formats::SeparatedFormat*>(line_format.get());
  }

  /// Whether the files are SequenceFiles. Each value is then one row, which reads as a topic's record does.
  bool is_sequence;
  Syntax syntax;
  /// The format of a line in UTF-8, or of a SequenceFile's value in its own encoding.
  std::unique_ptr<formats::Format> line_format;
  /// What lines are converted from. Empty for UTF-8.
  std::string encoding;
  std::int64_t header_lines;
  std::int64_t footer_lines;
  HeaderMatch header_match;
  /// Whether a row that cannot be read at all is a row of NULLs. False if `dipper.bad.records` is set.
  bool keeps_malformed;
  /// Whether the table is a path in FROM, so that each file's content tells its compression, encoding and dialect.
  bool is_sniffed;
};

}  // namespace dipper::engine::duck
