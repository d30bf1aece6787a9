#include "formats/json/layout_learner.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "formats/json/layout_builder.h"

namespace dipper::formats::json {

void LayoutLearner::note_run(std::span<const JsonRecord> records, std::uint64_t missed) {
  constexpr std::size_t kMissesKept = 32;
  constexpr std::size_t kMostDoubt = 1024;
  constexpr std::size_t kMostMissesPerLesson = std::size_t{1} << 20;
  // The layout pays while fewer than a quarter miss it.
  const std::size_t misses = std::popcount(missed);
  doubt_ += 4 * misses;
  doubt_ -= std::min(doubt_, records.size());
  if (doubt_ > kMostDoubt) layout_.reset();

  if (misses_until_lesson_ >= misses + kMissesKept) {
    misses_until_lesson_ -= misses;
    return;
  }
  for (; missed != 0 && misses_until_lesson_ > 0; missed &= missed - 1) {
    if (--misses_until_lesson_ < kMissesKept) keep(records[std::countr_zero(missed)].text);
  }
  if (misses_until_lesson_ > 0) return;
  // The usual records must stay in the sample too.
  for (const JsonRecord& record : records) keep(record.text);
  std::vector<std::string_view> texts;
  for (const Buffer& record : sample_) texts.push_back(record.view());
  layout_ = layout_of(texts, root_);
  doubt_ = 0;
  misses_until_lesson_ = misses_per_lesson_;
  misses_per_lesson_ = std::min(4 * misses_per_lesson_, kMostMissesPerLesson);
}

void LayoutLearner::keep(std::string_view record) {
  constexpr std::size_t kMostRecords = 384;
  constexpr std::size_t kMostBytes = std::size_t{512} << 10;
  if (record.size() > kMostBytes / 16) return;
  sample_.emplace_back().assign(record);
  sample_bytes_ += record.size();
  for (; sample_.size() > kMostRecords || sample_bytes_ > kMostBytes; sample_.pop_front()) {
    sample_bytes_ -= sample_.front().size();
  }
}

}  // namespace dipper::formats::json
