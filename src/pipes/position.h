#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "catalog/pipe.h"
#include "kafka/reader.h"
#include "scan/snapshot.h"

/// Pipes, whose work spans many queries: what a pipe reads, how far it has read, and when it runs.
namespace dipper::pipes {

using Position = catalog::PipePosition;
using Ranges = std::vector<kafka::Split>;

std::string id_text(const kafka::Topic& topic);
/// The offsets in the syntax of MOVE TO OFFSETS, such as `0 = 17, 1 = 4`.
std::string offsets_text(const Position& position);

/// Throws OffsetsDeleted if records after the position are gone. The hint gives the ALTER PIPE that accepts the loss.
void check_nothing_lost(const catalog::Pipe& pipe, const Position& position, const scan::Snapshot& source);
/// As `check_nothing_lost`, but also throws if a partition ends before the position. The snapshot must have been taken
/// after the position was read.
void check_continuous(const catalog::Pipe& pipe, const Position& position, const scan::Snapshot& source);

/// Throws OffsetsDeleted if other records have taken offsets that the pipe has read, in one of the ranges' partitions.
/// The position must pass `check_continuous`.
void check_same_records(const catalog::Pipe& pipe, const Position& position, const kafka::ReaderSource& source,
                        const scan::Snapshot& snapshot, const Ranges& ranges);
/// Throws OffsetsDeleted if compaction may have removed a tombstone from the ranges: the pipe's lag exceeds the
/// tombstone retention, and a record in the ranges is gone. `settings` are the topic's. `now` is in microseconds.
void check_no_missed_deletes(const catalog::Pipe& pipe, const Position& position, const kafka::ReaderSource& source,
                             const Properties& settings, const Ranges& ranges, std::int64_t now);
/// Throws OffsetsDeleted if a table or topic that held the pipe's rows has a different identity in `targets`.
void check_same_targets(const catalog::Pipe& pipe, const Position& position, const Properties& targets);

/// The snapshot's offsets after the position. No range is empty.
Ranges unread(const Position& position, const scan::Snapshot& source);
/// Shortens the ranges in proportion, to about `most` offsets in total. Each range keeps its first offset.
Ranges first_step(Ranges ranges, std::int64_t most);
/// The next position, at the ends of the ranges.
Position after(Position position, const Ranges& ranges);
/// Stores the last record of each range in `position.marks`. A range without records is skipped.
void mark(Position& position, const kafka::ReaderSource& source, const Ranges& ranges);

}  // namespace dipper::pipes
