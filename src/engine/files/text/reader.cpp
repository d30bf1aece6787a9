#include "engine/files/text/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "common/strings/text.h"
#include "common/strings/utf8.h"

namespace dipper::engine::duck {

std::vector<TextSplit> text_splits(const TextOptions& options, const std::vector<lake::DataFile>& files) {
  constexpr std::uint64_t kSplitBytes = std::uint64_t{16} << 20;
  // A later split must be able to tell every row without the lines before it.
  const bool can_cut = options.header_lines <= 1 && options.footer_lines == 0;
  std::vector<TextSplit> splits;
  for (const lake::DataFile& file : files) {
    splits.push_back({file});
    if (!can_cut || lake::Lines::is_compressed(file.file.path)) continue;
    for (std::uint64_t cut = kSplitBytes; cut < file.file.stamp.size; cut += kSplitBytes) {
      splits.back().end = cut;
      splits.push_back({file, cut});
    }
  }
  return splits;
}

TextReader::TextReader(const lake::Table& table, const TextOptions& options, TextSplit split,
                       const Cancellation& cancellation)
    : table_(table),
      layout_(table.layout()),
      options_(options),
      split_(std::move(split)),
      cancellation_(cancellation),
      lines_(table.open(split_.file), split_.file.file.path, split_.begin),
      decoder_(options_.line_format->decoder(cancellation)) {
  if (layout_.bad_records == lake::Layout::BadRecords::Skip) scratch_.emplace(types_of(layout_.columns));
  if (split_.begin > 0) return;
  ++table.counters().files_read;
  for (std::int64_t line = 0; line < options_.header_lines; ++line) lines_.next();
}

std::size_t TextReader::fill(std::vector<formats::ColumnWriter*> targets) {
  constexpr std::size_t kMaxBatchBytes = std::size_t{16} << 20;
  if (scratch_) scratch_->clear();
  for (std::size_t column = 0; scratch_ && column < targets.size(); ++column) {
    if (targets[column] == nullptr) targets[column] = &scratch_->writer(column);
  }
  std::size_t rows = 0;
  for (std::size_t bytes = 0; rows < formats::kBatchRows && (rows == 0 || bytes < kMaxBatchBytes);) {
    cancellation_.check();
    const std::optional<lake::Lines::Line> line = next_before_footer();
    if (!line) break;
    if (std::exchange(is_first_line_, false)) check_separator(line->text);
    bytes += line->text.size();
    if (decode(*line, targets, rows)) ++rows;
  }
  if (const std::optional<formats::Fault> field = decoder_->first_unparsed()) {
    const Field& column = layout_.columns[*field->column];
    table_.remark_on(file(), fmt::format("{}, so `{}` reads as NULL; {}", field->reason, column.name,
                                         column.type.is_time() ? "timestamp.formats takes other patterns"
                                                               : "declare it STRING, and convert it in the query"));
  }
  return rows;
}

/// Short lines are legal, so another separator would give NULLs without a word.
void TextReader::check_separator(std::string_view line) const {
  const std::string_view own = options_.line_format->field_separator();
  if (own.size() != 1) return;
  const auto fields = [&](char separator) { return std::ranges::count(line, separator) + 1; };
  if (fields(own[0]) >= std::ssize(layout_.columns)) return;
  const char likely = std::ranges::max(std::string_view(",;\t|\x01"), {}, fields);
  if (fields(likely) <= fields(own[0])) return;
  table_.remark_on(file(), fmt::format("the fields seem to be separated by {}, not by {}; ALTER TABLE {} SET "
                                       "SERDEPROPERTIES changes field.delim, or a CSV table's separatorChar",
                                       excerpt({&likely, 1}), excerpt(own), layout_.name));
}

/// An empty line is a row only in a table of one column, and only if more follows it.
std::optional<lake::Lines::Line> TextReader::next_filled_line() {
  static constexpr std::array<char, kReadPadding> kPadding{};
  while (!after_empty_rows_) {
    const std::optional<lake::Lines::Line> line = lines_.next();
    if (!line || (line->offset >= split_.end && empty_rows_ == 0)) return std::nullopt;
    if (!line->text.empty()) {
      after_empty_rows_ = line;
    } else if (layout_.columns.size() == 1 && line->offset < split_.end) {
      ++empty_rows_;
    }
  }
  if (empty_rows_ > 0) return lake::Lines::Line{{kPadding.data(), 0}, after_empty_rows_->offset - empty_rows_--};
  return after_empty_rows_->offset < split_.end ? std::exchange(after_empty_rows_, std::nullopt) : std::nullopt;
}

std::optional<lake::Lines::Line> TextReader::next_before_footer() {
  if (options_.footer_lines == 0) return next_filled_line();
  if (std::ssize(held_) > options_.footer_lines) held_.pop_front();
  while (std::ssize(held_) <= options_.footer_lines) {
    const std::optional<lake::Lines::Line> line = next_filled_line();
    if (!line) return std::nullopt;
    held_.emplace_back(Buffer(), line->offset).first.assign(line->text);
  }
  return lake::Lines::Line{held_.front().first.view(), held_.front().second};
}

bool TextReader::decode(const lake::Lines::Line& line, formats::Targets targets, std::size_t row) {
  faults_.clear();
  decoder_->decode(line.text, targets, row, faults_);
  if (faults_.empty()) return true;
  ++table_.counters().bad_records;
  if (layout_.bad_records == lake::Layout::BadRecords::Null) return true;
  if (layout_.bad_records == lake::Layout::BadRecords::Skip) {
    for (formats::ColumnWriter* target : targets) target->reopen(row);
    return false;
  }
  const auto& [column, reason] = faults_[0];
  throw Error(ErrorCode::BadRecord,
              fmt::format("bad line in {} at byte {}: {}{}", utf8::repair(file().file.path), line.offset,
                          column ? fmt::format("column `{}`: ", layout_.columns[*column].name) : "", reason),
              Hint{fmt::format("ALTER TABLE {} SET TBLPROPERTIES ('dipper.bad.records' = 'skip') skips such lines, and "
                               "'null' keeps them",
                               layout_.name)});
}

}  // namespace dipper::engine::duck
