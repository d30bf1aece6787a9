#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "engine/files/text/framing.h"
#include "engine/files/text/preamble.h"
#include "lake/containers/sequence_file.h"
#include "lake/table.h"

namespace dipper::engine::duck {

/// The part of a file between two cuts. It has the rows from the start that the framing finds after `begin`, up to the
/// next start that it finds after `end` or a later cut. In a SequenceFile, it is a `lake::SyncRange`.
struct TextSplit {
  lake::DataFile file;
  std::uint64_t begin = 0;
  std::uint64_t end = UINT64_MAX;
};

/// Divides the files into splits. A large file gets several, so that threads can share the file.
std::vector<TextSplit> text_splits(const TextOptions& options, const std::vector<lake::DataFile>& files);

/// The text of each row in a split. The arguments must outlive it. Calls throw Error. Not thread-safe.
class SplitRows {
 public:
  SplitRows(const lake::Table& table, const TextOptions& options, const TextSplit& split,
            const Cancellation& cancellation);

  [[nodiscard]] const Preamble& preamble() const { return preamble_; }
  /// The next row, or empty at the end. The text is valid until the next call.
  std::optional<TextRow> next();
  /// As Framing::take_back.
  bool take_back() { return lines_ && framing_->take_back(*lines_); }

 private:
  [[nodiscard]] lake::Lines open(std::uint64_t offset, bool is_glance) const;
  std::optional<TextRow> next_filled();
  std::optional<TextRow> next_value();
  [[nodiscard]] bool is_blank(std::string_view line) const;
  /// Whether a row that starts here belongs to the split.
  bool holds(std::uint64_t offset) { return offset < end_ || (!is_end_exact_ && seek_end(offset)); }
  bool seek_end(std::uint64_t offset);

  const lake::Table& table_;
  const TextOptions& options_;
  const lake::DataFile& file_;
  const Cancellation& cancellation_;
  /// One of these two is set.
  std::optional<lake::Lines> lines_;
  std::optional<lake::SequenceFile> values_;
  Preamble preamble_;
  std::unique_ptr<Framing> framing_;
  /// A cut, until it is exact.
  std::uint64_t end_;
  bool is_end_exact_ = false;
  bool has_ended_ = false;

  /// The number of pending empty lines that count as rows, and the row that follows them.
  std::uint64_t empty_rows_ = 0;
  std::optional<TextRow> after_empty_rows_;
  /// Rows held back because they may be the footer, with their texts. The front entry was returned last.
  std::deque<std::pair<Buffer, TextRow>> held_;
};

}  // namespace dipper::engine::duck
