#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>

#include "common/buffer.h"
#include "formats/json/wanted.h"
#include "formats/simd/match_layout.h"

namespace dipper::formats::json {

/// Keeps a bounded sample of a topic's records, and learns their layout again when many have missed it. Each lesson
/// waits for more misses than the last, so that a topic whose shape never repeats pays for only a few.
class LayoutLearner {
 public:
  /// The root must outlive it.
  explicit LayoutLearner(Wanted& root) : root_(root) {}

  /// Null while there is none that most records follow.
  Layout* layout() { return layout_ ? &*layout_ : nullptr; }
  /// `missed` has a bit for each record that did not follow it.
  void note_run(std::span<const JsonRecord> records, std::uint64_t missed);

 private:
  void keep(std::string_view record);

  Wanted& root_;
  std::optional<Layout> layout_;
  std::deque<Buffer> sample_;
  std::size_t sample_bytes_ = 0;
  /// A short scan would not repay a lesson.
  std::size_t misses_until_lesson_ = 1024;
  std::size_t misses_per_lesson_ = 64;
  /// Rises with each miss, and falls with each match.
  std::size_t doubt_ = 0;
};

}  // namespace dipper::formats::json
