#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scan/context.h"
#include "scan/predicate.h"

/// Indexes on topics. docs/indexes.md describes the file format.
namespace dipper::scan {

/// Tells which blocks of a topic's records cannot hold a value. Offsets that no index file covers may hold anything.
struct Index {
  /// The index's name, for messages.
  std::string name;
  std::string folder;
  /// The indexed values. Each has a scalar type.
  std::vector<Subject> subjects;
  /// The length in bytes of an NGRAM index's grams, or 0 for a BLOOM index, which holds whole values.
  std::size_t gram_bytes = 0;

  /// A hash of all that the index files depend on: the topic, the isolation level, and the table and index definitions.
  [[nodiscard]] std::uint64_t identity(const Table& table, const kafka::Topic& topic,
                                       const Cancellation& cancellation) const;
};

/// How an index's files relate to some ranges of offsets.
struct IndexUse {
  std::int64_t offsets = 0;
  std::int64_t covered = 0;
  std::int64_t skipped = 0;
  /// `bytes` and `files` count only the usable files.
  std::uint64_t bytes = 0;
  std::size_t files = 0;
  /// Files built for another identity, or from records that have since been replaced.
  std::size_t stale_files = 0;
  /// Includes files from a later release.
  std::size_t damaged_files = 0;
};

/// Removes from `ranges` the offsets that cannot meet the predicate. Returns empty if the index does not apply to the
/// predicate. Unusable files give a notice.
std::optional<IndexUse> narrow_by_index(const Index& index, const Table& table, const Snapshot& snapshot,
                                        const Predicate& predicate, std::vector<kafka::Split>& ranges,
                                        Context& context);

/// Verifies every byte of the index's files, and compares the files with the whole topic.
IndexUse inspect_index(const Index& index, const Table& table, Context& context);

/// Indexes the offsets that are not covered yet, and removes obsolete files. Each file appears atomically, so finished
/// work survives a failure. Without `verifies`, checks only the headers of existing files. The caller must ensure that
/// nobody else builds the index at the same time.
void refresh_index(const Index& index, const Table& table, Context& context, std::size_t threads, bool verifies);

}  // namespace dipper::scan
