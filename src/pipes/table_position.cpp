#include "pipes/table_position.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <xxhash.h>

#include <algorithm>

#include "common/strings/text.h"
#include "hiveql/printer.h"
#include "settings/iceberg_pipes.h"

namespace dipper::pipes {
namespace {

using iceberg::TableMetadata;
using nlohmann::json;

constexpr int kTablePositionFormat = 1;

/// The key of both the summary's entry and the table's property.
std::string position_key(const catalog::Pipe& pipe, const std::string& topic_id) {
  return fmt::format("{}{}.{}.{}", settings::kPipePositionPrefix, pipe.database, pipe.name, topic_id);
}

std::string tag_prefix(const catalog::Pipe& pipe, const std::string& topic_id) {
  const std::string key = position_key(pipe, topic_id);
  return fmt::format("pipe-{:016x}-", XXH3_64bits(key.data(), key.size()));
}

json brief_json(const Position& position) {
  return {{"format", kTablePositionFormat},
          {"sequence", position.sequence},
          {"offsets", position.offsets},
          {"rows", position.rows},
          {"caught_up", position.caught_up}};
}

json parse_versioned(const std::string& text, const std::string& key) {
  json parsed = json::parse(text);
  if (parsed.at("format").get<int>() <= kTablePositionFormat) return parsed;
  throw Error(ErrorCode::Unsupported, fmt::format("the table's position {} has a later format", key),
              Hint{"upgrade Dipper"});
}

Position position_from(const json& stored, const std::string& topic_id) {
  Position position{stored.at("sequence"), topic_id, stored.at("offsets"), stored.at("rows")};
  position.caught_up = stored.at("caught_up");
  for (const json& mark : stored.value("marks", json::array())) {
    position.marks.push_back({mark.at(0), mark.at(1), mark.at(2)});
  }
  return position;
}

/// Null if the table has none. One that was copied from another table does not count.
json property_of(const TableMetadata& table, const std::string& key) {
  const std::optional<std::string> text = find_property(table.properties, key);
  if (!text) return nullptr;
  json property = parse_versioned(*text, key);
  return property.at("table") == table.uuid ? property : json();
}

std::optional<TablePosition> read_position(const TableMetadata& table, const std::string& key,
                                           const std::string& topic_id) {
  const json property = property_of(table, key);
  const std::int64_t last = property.is_null() ? 0 : property.at("last_commit").get<std::int64_t>();
  // Sequence numbers fall from a snapshot to its parent. A table without a current snapshot has no rows.
  std::int64_t oldest = 0;
  iceberg::SnapshotPtr snapshot = table.current_snapshot();
  for (std::size_t left = table.snapshots.size(); snapshot && left > 0; --left) {
    oldest = snapshot->sequence_number;
    if (const std::optional<std::string> text = find_property(snapshot->summary, key)) {
      const bool is_last = !property.is_null() && oldest == last;
      return TablePosition{position_from(is_last ? property : parse_versioned(*text, key), topic_id),
                           std::max(last, oldest)};
    }
    snapshot = snapshot->parent_id ? table.find_snapshot(*snapshot->parent_id) : nullptr;
  }
  if (property.is_null()) return std::nullopt;
  if (oldest < property.at("first_commit").get<std::int64_t>()) {
    return TablePosition{position_from(property.at("start"), topic_id), last};
  }
  return TablePosition{position_from(property, topic_id), last, /*is_known=*/oldest > last};
}

/// A pipe writes a metadata file for each step, and nothing else would ever remove those that have left the log.
void remove_old_metadata_by_default(iceberg::TableUpdate& update) {
  constexpr const char* kKey = "write.metadata.delete-after-commit.enabled";
  const Properties& properties = update.base()->properties;
  if (!properties.contains(kKey) && iceberg::may_delete_files(*update.base())) {
    update.set_properties({{kKey, "true"}});
  }
}

}  // namespace

std::optional<TablePosition> find_position(const TableMetadata& table, const catalog::Pipe& pipe,
                                           const std::string& topic_id) {
  const std::string key = position_key(pipe, topic_id);
  try {
    return read_position(table, key, topic_id);
  } catch (const json::exception&) {
    throw Error(
        ErrorCode::BadRecord, fmt::format("the table's {} is no pipe's position", key),
        Hint{"if that property was changed, remove it with UNSET TBLPROPERTIES; or give the pipe another name"});
  }
}

Position position_in(const TableMetadata& table, const catalog::Pipe& pipe) {
  const std::optional<TablePosition> found = find_position(table, pipe, pipe.position.topic_id);
  check_known(pipe, found);
  return latest_position(found, pipe);
}

Position latest_position(const std::optional<TablePosition>& found, const catalog::Pipe& pipe) {
  if (!found) return pipe.position;
  Position position = found->position;
  // A run that finds nothing new tells only the catalog.
  if (position.offsets == pipe.position.offsets) {
    position.caught_up = std::max(position.caught_up, pipe.position.caught_up);
  }
  return position;
}

void check_known(const catalog::Pipe& pipe, const std::optional<TablePosition>& found) {
  if (!found || found->is_known) return;
  throw Error(
      ErrorCode::OffsetsDeleted,
      fmt::format("the target of `{}` was rolled back, and the snapshots that would tell which records it now "
                  "holds have expired",
                  pipe.name),
      Hint{fmt::format("say where to go on, with ALTER PIPE {} MOVE TO; before the rollback it was at OFFSETS ({})",
                       hiveql::print(hiveql::TableName{pipe.database, pipe.name}), offsets_text(found->position))});
}

bool is_same_position(const std::optional<TablePosition>& one, const std::optional<TablePosition>& other) {
  if (!one || !other) return !one && !other;
  return one->last_commit == other->last_commit && one->is_known == other->is_known &&
         one->position.sequence == other->position.sequence && one->position.offsets == other->position.offsets;
}

std::string step_tag(const catalog::Pipe& pipe, const std::string& topic_id,
                     const std::optional<TablePosition>& expected) {
  return fmt::format("{}{}", tag_prefix(pipe, topic_id), expected ? expected->last_commit : 0);
}

iceberg::StrayTest earlier_steps(const catalog::Pipe& pipe, const TablePosition& found) {
  return [prefix = tag_prefix(pipe, found.position.topic_id), last = found.last_commit](std::string_view name) {
    if (!name.starts_with(prefix)) return false;
    name.remove_prefix(prefix.size());
    return parse_number<std::int64_t>(name.substr(0, name.find('-'))).value_or(last) < last;
  };
}

void commit_position(iceberg::SnapshotUpdate& snapshot, const catalog::Pipe& pipe,
                     const std::optional<TablePosition>& expected, const Position& start, const Position& next) {
  const std::string key = position_key(pipe, next.topic_id);
  snapshot.set_summary(key, brief_json(next).dump());
  snapshot.on_attempt([=, &pipe](iceberg::TableUpdate& update) {
    const TableMetadata& base = *update.base();
    if (!is_same_position(find_position(base, pipe, next.topic_id), expected)) {
      throw Error(ErrorCode::Conflict, fmt::format("another copy of `{}` has committed meanwhile", pipe.name),
                  Hint{"nothing was written: run the statement again"});
    }
    const std::int64_t commit = base.last_sequence_number + 1;
    const json before = property_of(base, key);
    json property = brief_json(next);
    json& marks = property["marks"] = json::array();
    for (const auto& [offset, leader_epoch, digest] : next.marks) marks.push_back({offset, leader_epoch, digest});
    property["table"] = base.uuid;
    property["last_commit"] = commit;
    // If the property was removed, the position before the pipe's first commit is no longer known.
    property["first_commit"] = before.is_null() ? json(expected ? 0 : commit) : before.at("first_commit");
    property["start"] = before.is_null() ? brief_json(start) : before.at("start");
    update.set_properties({{key, property.dump()}});
    if (before.is_null()) remove_old_metadata_by_default(update);
  });
}

}  // namespace dipper::pipes
