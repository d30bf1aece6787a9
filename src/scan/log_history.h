#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "common/types/record_mark.h"
#include "kafka/reader.h"
#include "scan/snapshot.h"

/// Detects whether a log still holds the records that were read earlier. An unclean election, a restore or a recreated
/// topic can put other records at the same offsets. Calls throw the errors of kafka::Reader.
namespace dipper::scan {

RecordMark mark_of(const kafka::Record& record);

/// For each split, the mark of its last record.
std::vector<RecordMark> last_marks(const kafka::ReaderSource& source, std::span<const kafka::Split> splits);

/// Says that a partition was read up to `end`, and that the last record before `end` had the mark `last`.
struct Bookmark {
  std::int32_t partition = 0;
  std::int64_t end = 0;
  RecordMark last;
};

/// The partitions whose logs no longer agree with their bookmarks. Retention and compaction may have removed a marked
/// record. No bookmark may lie past the snapshot's end.
std::vector<std::int32_t> diverged(const kafka::ReaderSource& source, const Snapshot& snapshot,
                                   std::span<const Bookmark> bookmarks);

/// The first split from which compaction has removed a record, if any. Fetches every split up to that split.
std::optional<kafka::Split> first_compacted(kafka::ReaderSource source, std::span<const kafka::Split> splits);

}  // namespace dipper::scan
