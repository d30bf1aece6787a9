#include "engine/files/text/framing.h"

#include <utility>

namespace dipper::engine::duck {
namespace {

/// Rows whose quoted fields may hold line breaks.
class CsvFraming final : public Framing {
 public:
  explicit CsvFraming(formats::CsvRows rows) : rows_(std::move(rows)) {}

  /// A quote that no row closes leaves its line a row of its own, which is a bad record.
  std::optional<TextRow> next(lake::Lines& lines) override {
    const std::optional<TextRow> line = Framing::next(lines);
    if (!line || rows_.is_whole_row(line->text)) return line;
    lines.window().go_back(line->offset);
    return TextRow{*lines.next(measure(lines.window(), &formats::CsvRows::row_in).value_or(0))};
  }

  [[nodiscard]] bool may_span_lines() const override { return true; }

  /// A line begins a row if it could not be the rest of a quoted field.
  [[nodiscard]] bool find_start(lake::Lines& lines) const override {
    lake::Window& window = lines.window();
    const std::uint64_t next_cut = window.offset() + 1 + kTextSplitBytes;
    for (lines.next(); window.offset() < next_cut;) {
      const std::optional<std::size_t> rest = measure(window, &formats::CsvRows::rest_of_row_in);
      if (!rest) return true;
      lines.next(*rest);
    }
    return false;
  }

 private:
  using Measure = formats::CsvRows::Reach (formats::CsvRows::*)(std::string_view, bool) const;

  /// Shows the measure more and more of the text, up to the limit.
  std::optional<std::size_t> measure(lake::Window& window, Measure reach_in) const {
    for (std::size_t size = kMaxBrokenRowBytes >> 10;; size *= 4) {
      const std::string_view bytes = window.peek(size + 1);
      const formats::CsvRows::Reach reach = (rows_.*reach_in)(bytes.substr(0, size), bytes.size() <= size);
      if (!reach.wants_more || size == kMaxBrokenRowBytes) return reach.size;
    }
  }

  formats::CsvRows rows_;
};

}  // namespace

std::optional<TextRow> Framing::next(lake::Lines& lines) {
  const std::optional<lake::Lines::Line> line = lines.next();
  return line ? std::optional(TextRow{*line}) : std::nullopt;
}

bool Framing::find_start(lake::Lines& lines) const {
  lines.next();
  return true;
}

std::unique_ptr<Framing> framing_of(const TextOptions& options, const formats::FileDialect& dialect,
                                    std::size_t width) {
  if (options.syntax == TextOptions::Syntax::Json) return json_framing();
  if (!dialect.is_quoted) return std::make_unique<Framing>();
  return csv_framing(formats::CsvRows::with_separator(options.separated()->marks(), dialect.separator, width));
}

std::unique_ptr<Framing> csv_framing(formats::CsvRows rows) { return std::make_unique<CsvFraming>(std::move(rows)); }

}  // namespace dipper::engine::duck
