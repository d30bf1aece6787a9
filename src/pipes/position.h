#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "catalog/pipe.h"
#include "kafka/reader.h"
#include "scan/snapshot.h"

/// Work that spans many queries: what a pipe reads, where it stands, and when it runs.
namespace dipper::pipes {

using Position = catalog::PipePosition;
using Ranges = std::vector<kafka::Split>;

std::string id_text(const kafka::Topic& topic);
/// Such as `0 = 17, 1 = 4`, as MOVE TO OFFSETS takes it.
std::string offsets_text(const Position& position);

/// Throws OffsetsDeleted if records after the position are gone. Its hint is the ALTER PIPE that accepts the loss.
void check_nothing_lost(const catalog::Pipe& pipe, const Position& position, const scan::Snapshot& source);
/// As `check_nothing_lost`, and a partition must not end before the position. The snapshot must be the later of the
/// two.
void check_continuous(const catalog::Pipe& pipe, const Position& position, const scan::Snapshot& source);

/// Throws OffsetsDeleted if other records have taken offsets that the pipe has read, in one of the ranges' partitions.
/// The position must pass `check_continuous`.
void check_same_records(const catalog::Pipe& pipe, const Position& position, const kafka::ReaderSource& source,
                        const scan::Snapshot& snapshot, const Ranges& ranges);
/// Throws OffsetsDeleted if compaction may have removed a tombstone from the ranges: the pipe is further behind than
/// the topic keeps one, and a record there is gone. `settings` are the topic's, and `now` is in microseconds.
void check_no_missed_deletes(const catalog::Pipe& pipe, const Position& position, const kafka::ReaderSource& source,
                             const Properties& settings, const Ranges& ranges, std::int64_t now);
/// Throws OffsetsDeleted if a table or topic that had the pipe's rows has been replaced by one of `targets`.
void check_same_targets(const catalog::Pipe& pipe, const Position& position, const Properties& targets);

/// What the snapshot holds after the position. No range is empty.
Ranges unread(const Position& position, const scan::Snapshot& source);
/// The same share of each range's start, with about `most` offsets in all. Each gives at least one.
Ranges first_step(Ranges ranges, std::int64_t most);
/// The next position, at the ends of the ranges.
Position after(Position position, const Ranges& ranges);
/// Notes the last record of each range that has one.
void mark(Position& position, const kafka::ReaderSource& source, const Ranges& ranges);

}  // namespace dipper::pipes
