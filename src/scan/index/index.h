#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scan/context.h"
#include "scan/predicate.h"

/// docs/indexes.md has the files' format.
namespace dipper::scan {

/// Tells which blocks of a topic's records cannot hold a value. What it does not cover may hold anything.
struct Index {
  /// For messages.
  std::string name;
  std::string folder;
  /// Scalars.
  std::vector<Subject> subjects;
  /// The bytes of an NGRAM index's pieces of text, or 0 for a BLOOM index, which holds whole values.
  std::size_t gram_bytes = 0;

  /// Stands for all that its files depend on: the topic, the isolation level, the table's definition and its own.
  [[nodiscard]] std::uint64_t identity(const Table& table, const kafka::Topic& topic,
                                       const Cancellation& cancellation) const;
};

/// How an index's files relate to some ranges of offsets.
struct IndexUse {
  std::int64_t offsets = 0;
  std::int64_t covered = 0;
  std::int64_t skipped = 0;
  /// Of the files that were usable.
  std::uint64_t bytes = 0;
  std::size_t files = 0;
  /// Made for another identity, or from records that others have replaced.
  std::size_t stale_files = 0;
  /// Also those of a later release.
  std::size_t damaged_files = 0;
};

/// Drops what cannot meet the predicate from the ranges. Empty if the index has nothing to say about it. Files that
/// cannot be used give a notice.
std::optional<IndexUse> narrow_by_index(const Index& index, const Table& table, const Snapshot& snapshot,
                                        const Predicate& predicate, std::vector<kafka::Split>& ranges,
                                        Context& context);

/// Checks every byte of the files, and compares them with the whole topic.
IndexUse inspect_index(const Index& index, const Table& table, Context& context);

/// Indexes what is not covered yet, and removes the files that are of no more use. Each file appears whole, so the work
/// that is done survives a failure. Without `verifies`, it checks only the files' headers. The caller keeps other
/// builders away.
void refresh_index(const Index& index, const Table& table, Context& context, std::size_t threads, bool verifies);

}  // namespace dipper::scan
