#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/files/text/format.h"
#include "formats/vectors/batch.h"
#include "lake/lines.h"
#include "lake/table.h"

namespace dipper::engine::duck {

/// The lines of a file that start at the bytes [begin, end).
struct TextSplit {
  lake::DataFile file;
  std::uint64_t begin = 0;
  std::uint64_t end = UINT64_MAX;
};

/// Cuts large files, so that threads can share them.
std::vector<TextSplit> text_splits(const TextOptions& options, const std::vector<lake::DataFile>& files);

/// Reads a split's rows. The table and the cancellation must outlive it. Calls throw Error. Not thread-safe.
class TextReader {
 public:
  TextReader(const lake::Table& table, const TextOptions& options, TextSplit split, const Cancellation& cancellation);

  [[nodiscard]] const lake::DataFile& file() const { return split_.file; }
  /// Writes up to kBatchRows rows, and returns their number, which is 0 only at the end.
  std::size_t fill(std::vector<formats::ColumnWriter*> targets);

 private:
  std::optional<lake::Lines::Line> next_filled_line();
  std::optional<lake::Lines::Line> next_before_footer();
  void check_separator(std::string_view line) const;
  bool decode(const lake::Lines::Line& line, formats::Targets targets, std::size_t row);

  const lake::Table& table_;
  const lake::Layout& layout_;
  const TextOptions& options_;
  TextSplit split_;
  const Cancellation& cancellation_;
  lake::Lines lines_;
  std::unique_ptr<formats::Decoder> decoder_;
  std::vector<formats::Fault> faults_;
  /// Takes the columns that the query leaves out, when all must be judged.
  std::optional<formats::Batch> scratch_;
  bool is_first_line_ = true;

  /// Empty lines that are rows, and the line after them.
  std::uint64_t empty_rows_ = 0;
  std::optional<lake::Lines::Line> after_empty_rows_;
  /// Lines that may turn out to be the footer. The first is the one that was given last.
  std::deque<std::pair<Buffer, std::uint64_t>> held_;
};

}  // namespace dipper::engine::duck
