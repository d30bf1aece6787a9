#include "engine/files/text/split_rows.h"

#include <array>

#include "lake/text/decompression.h"

namespace dipper::engine::duck {

std::vector<TextSplit> text_splits(const TextOptions& options, const std::vector<lake::DataFile>& files) {
  // A later split must be able to tell every row without the lines before it.
  const bool can_cut =
      options.header_lines <= (options.is_sequence ? 0 : 1) && options.footer_lines == 0 && options.encoding.empty();
  std::vector<TextSplit> splits;
  for (const lake::DataFile& file : files) {
    if (can_cut && options.is_sequence) {
      for (const auto& [begin, end] : lake::sync_ranges(file.file)) splits.push_back({file, begin, end});
      continue;
    }
    splits.push_back({file});
    if (!can_cut || lake::is_compressed(file.file.path)) continue;
    for (std::uint64_t cut = kTextSplitBytes; cut < file.file.stamp.size; cut += kTextSplitBytes) {
      splits.back().end = cut;
      splits.push_back({file, cut});
    }
  }
  return splits;
}

SplitRows::SplitRows(const lake::Table& table, const TextOptions& options, const TextSplit& split,
                     const Cancellation& cancellation)
    : table_(table), options_(options), file_(split.file), cancellation_(cancellation), end_(split.end) {
  if (options.is_sequence) {
    values_.emplace([this] { return table_.open(file_); }, file_.file.path, lake::SyncRange{split.begin, split.end});
    for (std::size_t column = 0; column < table.layout().columns.size(); ++column) {
      preamble_.columns.emplace_back(column);
    }
    preamble_.dialect.separator = options.line_format->field_separator();
    for (std::int64_t line = 0; line < options.header_lines; ++line) values_->next();
    return;
  }
  lines_.emplace(open(0, /*is_glance=*/split.begin > 0));
  preamble_ = read_preamble(*lines_, file_.file.path, table.layout(), options);
  framing_ = framing_of(options, preamble_.dialect, preamble_.columns.size());
  is_end_exact_ = !framing_->may_span_lines();
  // Only now does it show that a sniffed file cannot be cut, and its first split reads all of it.
  if (lines_->is_transformed()) {
    end_ = UINT64_MAX;
    has_ended_ = split.begin > 0;
  }
  if (split.begin == 0 || has_ended_) return;
  lines_.emplace(open(split.begin - 1, /*is_glance=*/false));
  has_ended_ = !framing_->find_start(*lines_);
}

lake::Lines SplitRows::open(std::uint64_t offset, bool is_glance) const {
  return {table_.open(file_), file_.file.path, {offset, options_.encoding, is_glance, options_.is_sniffed}};
}

bool SplitRows::seek_end(std::uint64_t offset) {
  while (offset >= end_ && !is_end_exact_) {
    lake::Lines later = open(end_ - 1, /*is_glance=*/true);
    is_end_exact_ = framing_->find_start(later);
    end_ = is_end_exact_ ? later.window().offset() : end_ + kTextSplitBytes;
  }
  return offset < end_;
}

bool SplitRows::is_blank(std::string_view line) const {
  if (line.empty()) return true;
  if (preamble_.shape) return preamble_.shape->is_filler(line);
  return line[0] == ' ' && table_.layout().columns.size() > 1 && !preamble_.dialect.separator.starts_with(' ') &&
         line.find_first_not_of(' ') == std::string_view::npos;
}

std::optional<TextRow> SplitRows::next_value() {
  cancellation_.check();
  const std::optional<lake::Lines::Line> value = values_->next();
  return value ? std::optional(TextRow{*value}) : std::nullopt;
}

/// An empty line is a row only in a table of one column, and only if more follows it.
std::optional<TextRow> SplitRows::next_filled() {
  static constexpr std::array<char, kReadPadding> kPadding{};
  if (values_) return next_value();
  while (!after_empty_rows_) {
    cancellation_.check();
    const std::optional<TextRow> row = has_ended_ ? std::nullopt : framing_->next(*lines_);
    has_ended_ = !row || (!holds(row->offset) && empty_rows_ == 0);
    if (has_ended_) return std::nullopt;
    if (!is_blank(row->text) || !row->flaw.empty()) {
      if (empty_rows_ == 0) return row;
      after_empty_rows_ = row;
    } else if (table_.layout().columns.size() == 1 && !options_.is_sniffed && holds(row->offset)) {
      ++empty_rows_;
    }
  }
  if (empty_rows_ > 0) return TextRow{{{kPadding.data(), 0}, after_empty_rows_->offset - empty_rows_--}};
  return holds(after_empty_rows_->offset) ? std::exchange(after_empty_rows_, std::nullopt) : std::nullopt;
}

std::optional<TextRow> SplitRows::next() {
  if (options_.footer_lines == 0) return next_filled();
  if (std::ssize(held_) > options_.footer_lines) held_.pop_front();
  while (std::ssize(held_) <= options_.footer_lines) {
    const std::optional<TextRow> row = next_filled();
    if (!row) return std::nullopt;
    // A row that is held cannot be taken back later.
    if (take_back()) continue;
    auto& [text, held] = held_.emplace_back(Buffer(), *row);
    text.assign(row->text);
    held.text = text.view();
  }
  return held_.front().second;
}

}  // namespace dipper::engine::duck
