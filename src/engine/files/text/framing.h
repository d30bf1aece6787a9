#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "engine/files/text/options.h"
#include "lake/lines.h"

namespace dipper::engine::duck {

/// A large file is cut this often.
inline constexpr std::uint64_t kTextSplitBytes = std::uint64_t{16} << 20;
/// The most bytes in a row of CSV that spans lines. A split looks this far ahead to tell where a row begins.
inline constexpr std::size_t kMaxBrokenRowBytes = std::size_t{4} << 20;

struct TextRow : lake::Lines::Line {
  /// If not empty, why the file is bad at this offset. There is no text then.
  std::string_view flaw;
};

/// Finds the rows in a file's text. This base class takes each line for a row. Calls throw Error. Not thread-safe.
class Framing {
 public:
  virtual ~Framing() = default;

  /// The next row, or empty at the end. The text is valid until the next call.
  virtual std::optional<TextRow> next(lake::Lines& lines);
  /// For a row that turned out to be malformed. True if its extent was a guess, and `next` will now look closer.
  virtual bool take_back(lake::Lines& /*lines*/) { return false; }

  [[nodiscard]] virtual bool may_span_lines() const { return false; }
  /// The lines must begin one byte before a cut. Moves them to a place before the next cut where a row begins, whatever
  /// came before. False if no such place is found. Where rows do not span lines, the place may lie further on.
  [[nodiscard]] virtual bool find_start(lake::Lines& lines) const;
};

/// The framing of one file, whose rows have `width` fields.
std::unique_ptr<Framing> framing_of(const TextOptions& options, const formats::FileDialect& dialect, std::size_t width);
std::unique_ptr<Framing> csv_framing(formats::CsvRows rows);
/// JSON objects, in lines or arrays, or with nothing between them.
std::unique_ptr<Framing> json_framing();

}  // namespace dipper::engine::duck
