#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "scan/predicate.h"
#include "scan/trial_decoder.h"

namespace dipper::scan {

/// Moves the records that pass a test to the front, in their order, and returns them.
template <typename Test>
std::span<kafka::Record> keep_records(std::span<kafka::Record> records, Test test) {
  std::size_t kept = 0;
  for (std::size_t index = 0; index < records.size(); ++index) {
    if (test(index)) records[kept++] = records[index];
  }
  return records.first(kept);
}

/// Drops the records that fail a predicate, and decodes only the values that the predicate tests. The table must
/// outlive the filter. Not thread-safe.
class RecordFilter {
 public:
  RecordFilter(Predicate predicate, const Table& table, const Cancellation& cancellation);

  [[nodiscard]] const std::vector<Subject>& subjects() const { return subjects_; }
  /// Filters up to kBatchRows records. If any record is bad, keeps every record, and the scan handles the bad record.
  std::span<kafka::Record> apply(std::int32_t partition, std::span<kafka::Record> records) {
    return attempt(partition, records).value_or(records);
  }
  /// As `apply`, but drops each record whose tested columns cannot be read.
  std::span<kafka::Record> apply_dropping_bad(std::int32_t partition, std::span<kafka::Record> records);

 private:
  struct Row;
  /// The records that pass, or empty if any record is bad.
  std::optional<std::span<kafka::Record>> attempt(std::int32_t partition, std::span<kafka::Record> records);
  [[nodiscard]] bool holds(const Predicate& predicate, const Row& row) const;

  Predicate predicate_;
  std::vector<Subject> subjects_;
  TrialDecoder decoder_;
};

}  // namespace dipper::scan
