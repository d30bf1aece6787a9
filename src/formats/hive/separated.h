#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/format.h"
#include "formats/hive/csv_rows.h"

namespace dipper::formats {

/// What the start of one file shows about its rows.
struct FileDialect {
  std::string separator;
  /// Whether fields may be quoted, and so may hold line breaks.
  bool is_quoted = false;
  /// Whether a space follows each separator.
  bool is_padded = false;
  /// Whether the file's header names every field.
  bool has_names = false;
  /// Where the types are inferred, the letter of each field's `inference::CellStyle`.
  std::string styles;
};

/// A format whose values are fields between separators.
class SeparatedFormat : public Format {
 public:
  using Format::Format;

  /// Whether the table says that fields are quoted, or that they are not. Empty if it does not say.
  [[nodiscard]] virtual std::optional<bool> is_quoted() const = 0;
  /// The marks of a row with quoted fields.
  [[nodiscard]] virtual const CsvMarks& marks() const = 0;
  /// The separator that these rows have. Hive's writers put only the first character of most SerDes' separators.
  [[nodiscard]] virtual std::string_view separator_in(std::span<const std::string_view> rows) const;
  /// A decoder for one file, whose text is UTF-8. It takes a target for each of the file's `width` fields.
  [[nodiscard]] virtual std::unique_ptr<Decoder> file_decoder(const FileDialect& dialect, std::size_t width) const = 0;
};

/// The separator that a line such as `sep=;` announces to Excel. The line may be quoted.
std::optional<std::string> announced_separator(std::string_view line);

/// How many fields the separator cuts a text into, with no regard for quotes.
std::size_t count_fields(std::string_view text, std::string_view separator);

/// The text of a field of the row that was cut last, without the space that the dialect puts in front.
inline std::string_view field_text(CsvRows& rows, std::size_t field, const FileDialect& dialect) {
  const CsvRows::Cell& cell = rows.cells()[field];
  const std::string_view text = rows.text_of(cell);
  return dialect.is_padded && field > 0 && !cell.is_quoted && text.starts_with(' ') ? text.substr(1) : text;
}

/// Whether the row that was cut last has more fields than its file's header, not counting an empty field at its end.
inline bool has_unnamed_fields(const CsvRows& rows, std::string_view row, const FileDialect& dialect) {
  return dialect.has_names && rows.count() > rows.cells().size() && !row.ends_with(dialect.separator);
}

/// The remark on a row that has more fields than its file's header.
Fault too_many_fields(std::string_view row);

}  // namespace dipper::formats
