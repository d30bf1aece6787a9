#include "engine/files/text/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/files/text/advice.h"
#include "engine/files/text/sniffing.h"
#include "formats/text/charset.h"
#include "formats/text/transcoder.h"
#include "settings/paths.h"
#include "settings/topics.h"

namespace dipper::engine::duck {
namespace {

/// Whether the row is a total, or has only separators.
bool looks_like_footer(std::string_view row, std::string_view separator) {
  if (row.starts_with(separator)) return row.find_first_not_of(separator) == std::string_view::npos;
  if (row.empty() || (row[0] != 'T' && row[0] != 't' && row[0] != '"')) return false;
  return equals_ignoring_case(trim(row.substr(0, row.find(separator)), "\": "), "total");
}

bool is_about_encoding(const formats::Fault& fault) {
  return fault.reason.find("UTF-8") != std::string::npos ||
         fault.reason.find(formats::kEncodingKey) != std::string::npos;
}

}  // namespace

TextReader::TextReader(const lake::Table& table, const TextOptions& options, const TextSplit& split,
                       const Cancellation& cancellation)
    : table_(table),
      layout_(table.layout()),
      options_(options),
      split_(split),
      rows_(table, options, split, cancellation),
      preamble_(rows_.preamble()),
      watch_(layout_, options, preamble_),
      decoder_(options.separated() != nullptr
                   ? options.separated()->file_decoder(preamble_.dialect, preamble_.columns.size())
                   : options.line_format->decoder(cancellation)) {
  if (layout_.bad_records == lake::Layout::BadRecords::Skip) scratch_.emplace(types_of(layout_.columns));
}

std::optional<Error> TextReader::search_fit(const lake::Table& table, const TextOptions& options,
                                            std::span<const TextSplit> splits, const Cancellation& cancellation) {
  std::optional<Error> first;
  for (const TextSplit& split : splits) {
    TextReader reader(table, options, split, cancellation);
    const std::vector<formats::ColumnWriter*> fields(reader.preamble_.columns.size());
    while (!reader.watch_.has_fit() && reader.decode_next(fields, 0)) {
      if (reader.rows_seen_ % formats::kBatchRows == 0) reader.watch_.see_names(*reader.decoder_);
    }
    reader.watch_.see_names(*reader.decoder_);
    if (reader.watch_.has_fit()) return std::nullopt;
    if (!first) first = reader.watch_.misfit(split.file.file.path);
  }
  return first;
}

std::size_t TextReader::fill(std::vector<formats::ColumnWriter*> targets) {
  constexpr std::size_t kMaxBatchBytes = std::size_t{16} << 20;
  if (scratch_) scratch_->clear();
  for (std::size_t column = 0; scratch_ && column < targets.size(); ++column) {
    if (targets[column] == nullptr) targets[column] = &scratch_->writer(column);
  }
  // What stays in `targets` are the columns that the file lacks.
  std::vector<formats::ColumnWriter*> fields;
  for (const std::optional<std::size_t>& column : preamble_.columns) {
    fields.push_back(column ? std::exchange(targets[*column], nullptr) : nullptr);
  }
  std::erase(targets, nullptr);

  std::size_t rows = 0;
  for (std::size_t bytes = 0; rows < formats::kBatchRows && (rows == 0 || bytes < kMaxBatchBytes);) {
    const std::optional<TextRow> text = decode_next(fields, rows);
    has_ended_ = !text;
    if (!text) break;
    bytes += text->text.size();
    if (faults_.empty() || keeps_bad(*text)) {
      formats::set_all_null(targets, rows++);
    } else {
      formats::reopen_all(fields, rows);
    }
  }
  watch_.see_names(*decoder_);
  return rows;
}

std::optional<TextRow> TextReader::decode_next(formats::Targets fields, std::size_t row) {
  while (const std::optional<TextRow> text = rows_.next()) {
    faults_.clear();
    if (!text->flaw.empty()) {
      faults_.push_back({std::nullopt, std::string(text->flaw)});
    } else if (!options_.encoding.empty() && text->text.find(formats::kUnconvertible) != std::string_view::npos) {
      faults_.push_back({std::nullopt, formats::not_in_encoding(options_.encoding)});
    } else {
      decoder_->decode(text->text, fields, row, faults_);
    }
    const bool is_malformed = !faults_.empty() && !faults_[0].column;
    if (is_malformed && rows_.take_back()) {
      formats::reopen_all(fields, row);
      continue;
    }
    if (is_malformed) formats::set_all_null(fields, row);
    if (!watch_.has_fit()) watch_.see_row(text->text, is_malformed);
    if (preamble_.dialect.has_names) {
      footer_.clear();
      if (looks_like_footer(text->text, preamble_.dialect.separator)) footer_ = text->text;
    }
    ++rows_seen_;
    return text;
  }
  return std::nullopt;
}

bool TextReader::keeps_bad(const TextRow& text) {
  ++table_.counters().bad_records;
  if (layout_.bad_records != lake::Layout::BadRecords::Fail) {
    return layout_.bad_records == lake::Layout::BadRecords::Null;
  }
  const formats::Fault& fault = faults_[0];
  if (options_.keeps_malformed && !fault.column && !is_about_encoding(fault)) {
    if (first_kept_.empty()) first_kept_ = fault.reason;
    return true;
  }
  const std::string advice = advice_on(fault, text);
  throw Error(ErrorCode::BadRecord,
              fmt::format("bad line in {} at byte {}: {}{}", utf8::repair(file().file.path), text.offset,
                          fault.column ? fmt::format("column `{}`: ", column_of(fault).name) : "", fault.reason),
              Hint{fmt::format("{}{}{} skips such lines, and 'null' keeps them", advice, advice.empty() ? "" : "; ",
                               statement_to_set(layout_, settings::kBadRecords.key, "skip"))});
}

const Field& TextReader::column_of(const formats::Fault& fault) const {
  return layout_.columns[*preamble_.columns[*fault.column]];
}

std::string TextReader::header_advice() const {
  return statement_to_set(layout_, "skip.header.line.count", "1") + " skips the header";
}

std::string TextReader::advice_for_path(const formats::Fault& fault) const {
  if (is_about_encoding(fault)) return encoding_advice();
  if (fault.column) return fmt::format("SET {}=0 finds the types from all the rows", settings::kPathSampleBytes.key);
  if (!preamble_.shape) return "";
  return fmt::format("a field that holds the separator needs quotes, and {} names another separator",
                     settings::kPathSeparator.key);
}

std::string TextReader::advice_on(const formats::Fault& fault, const TextRow& text) const {
  if (options_.is_sniffed) return advice_for_path(fault);
  if (is_about_encoding(fault)) {
    return statement_to_set(layout_, formats::kEncodingKey, options_.encoding.empty() ? "windows-1252" : "UTF-8") +
           " reads files in that encoding, or in any other that it names";
  }
  const std::string& separator = preamble_.dialect.separator;
  if (separator.empty()) return "";
  if (preamble_.has_undeclared_header && split_.begin == 0 && rows_seen_ == 1) return header_advice();
  if (const std::optional<char> other = likelier_separator(text.text, separator, preamble_.columns.size())) {
    return separator_advice(layout_, options_, *other);
  }
  if (!footer_.empty()) return footer_advice();
  if (fault.column) return type_advice(layout_, column_of(fault));
  if (!preamble_.dialect.is_quoted) return "";
  return fmt::format("a quote inside quotes must be doubled, and a row that spans lines may have up to {} MiB",
                     kMaxBrokenRowBytes >> 20);
}

std::string TextReader::footer_advice() const {
  if (options_.is_sniffed) return "WHERE can leave it out";
  return statement_to_set(layout_, "skip.footer.line.count", "1") + " skips a last line, such as a total";
}

void TextReader::remark() const {
  const auto say = [&](std::string_view remark) { table_.remark_on(file(), remark); };
  if (const std::optional<std::string> doubt = watch_.doubt()) return say(*doubt);
  if (const std::optional<formats::Fault> fault = decoder_->first_unparsed()) {
    if (!fault->column) return say(fault->reason);
    const Field& column = column_of(*fault);
    return say(fmt::format("{}, so `{}` reads as NULL; {}", fault->reason, column.name,
                           preamble_.has_undeclared_header ? header_advice() : type_advice(layout_, column)));
  }
  if (!first_kept_.empty()) return say(fmt::format("a line reads as a row of NULLs: {}", first_kept_));
  if (!preamble_.remark.empty()) return say(preamble_.remark);
  if (preamble_.has_undeclared_header) return say("the first row holds the columns' names; " + header_advice());
  if (has_ended_ && !footer_.empty() && split_.end == UINT64_MAX && options_.footer_lines == 0) {
    say(fmt::format("the last line, {}, is read as a row; {}", excerpt(footer_), footer_advice()));
  }
}

}  // namespace dipper::engine::duck
