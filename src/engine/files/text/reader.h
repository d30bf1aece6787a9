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

/// The lines of a file that start within the byte range [begin, end).
struct TextSplit {
  lake::DataFile file;
  std::uint64_t begin = 0;
  std::uint64_t end = UINT64_MAX;
};

/// Divides the files into splits. A large file gets several, so that threads can share the file.
std::vector<TextSplit> text_splits(const TextOptions& options, const std::vector<lake::DataFile>& files);

/// Reads a split's rows. The table and the cancellation must outlive the reader. Calls throw Error. Not thread-safe.
class TextReader {
 public:
  TextReader(const lake::Table& table, const TextOptions& options, TextSplit split, const Cancellation& cancellation);

  [[nodiscard]] const lake::DataFile& file() const { return split_.file; }
  /// Writes up to kBatchRows rows, and returns the row count, which is 0 only at the end.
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
  /// Receives the columns that the query leaves out, when every column must be checked for bad values.
  std::optional<formats::Batch> scratch_;
  bool is_first_line_ = true;

  /// The number of pending empty lines that count as rows, and the line that follows them.
  std::uint64_t empty_rows_ = 0;
  std::optional<lake::Lines::Line> after_empty_rows_;
  /// Lines held back because they may be the footer. The front entry is the line that was returned last.
  std::deque<std::pair<Buffer, std::uint64_t>> held_;
};

}  // namespace dipper::engine::duck
