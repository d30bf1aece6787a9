#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "iceberg/expiry.h"
#include "iceberg/snapshot_update.h"
#include "pipes/position.h"

/// A pipe's position in an Iceberg table. Each step's snapshot has it in its summary, so that it follows a rollback.
/// The same commit puts it in a table property, which outlives the snapshot. A pipe is known there by its name and its
/// topic's id, so that it finds the position from any home. docs/iceberg-pipes.md has the format. Calls throw Error.
namespace dipper::pipes {

struct TablePosition {
  /// Has no `targets`.
  Position position;
  /// The table's sequence number at the pipe's last commit, which may have been rolled back.
  std::int64_t last_commit = 0;
  /// False if the table was rolled back to a snapshot whose position has expired. `position` is then the last commit's.
  bool is_known = true;
};

/// The position of the table's current rows. Empty if the pipe has never committed to the table from that topic.
std::optional<TablePosition> find_position(const iceberg::TableMetadata& table, const catalog::Pipe& pipe,
                                           const std::string& topic_id);
/// The table's position, or else the catalog's. `check_known` must pass.
Position position_in(const iceberg::TableMetadata& table, const catalog::Pipe& pipe);
/// The position from which the pipe goes on, given what the table holds.
Position latest_position(const std::optional<TablePosition>& found, const catalog::Pipe& pipe);
/// Throws OffsetsDeleted unless the position is known.
void check_known(const catalog::Pipe& pipe, const std::optional<TablePosition>& found);
/// Whether no commit or rollback lies between two readings.
bool is_same_position(const std::optional<TablePosition>& one, const std::optional<TablePosition>& other);

/// How the names of a step's files begin. `expected` is the position that the step begins from.
std::string step_tag(const catalog::Pipe& pipe, const std::string& topic_id,
                     const std::optional<TablePosition>& expected);
/// Passes the files of the steps that began before `found`. Unless such a step has committed, it never can.
iceberg::StrayTest earlier_steps(const catalog::Pipe& pipe, const TablePosition& found);

/// Makes the snapshot carry `next`. Its commit throws Conflict unless the table's position is still `expected`. `start`
/// is the position before any of the pipe's rows, if the table has none of them. The pipe must outlive the snapshot.
void commit_position(iceberg::SnapshotUpdate& snapshot, const catalog::Pipe& pipe,
                     const std::optional<TablePosition>& expected, const Position& start, const Position& next);

}  // namespace dipper::pipes
