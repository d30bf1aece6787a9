#include "tables/iceberg/time_travel.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "engine/translation.h"
#include "engine/typing/convert_value.h"
#include "formats/text/printing.h"

namespace dipper::tables {
namespace {

using iceberg::SnapshotPtr;
using iceberg::TableMetadata;

Hint listed_by(const catalog::Table& table, std::string_view list) {
  if (table.database == hiveql::TableName::kPath) return {};
  return {fmt::format("SELECT * FROM {}.{}.{} lists them", table.database, table.name, list)};
}

SnapshotPtr snapshot_at_time(const ReadScope& scope, const catalog::Table& table, const TableMetadata& metadata,
                             const engine::Typed& given) {
  const formats::TimeZone& zone = scope.dialect.zone;
  const bool may_be_time = given.is_known() && (given.type.is_time() || given.type.is_text());
  const Value time =
      may_be_time ? engine::convert_value(given.constant.value(), given.type, Kind::Instant, zone) : Value();
  if (time.is_null()) {
    throw Error(ErrorCode::WrongType, "FOR SYSTEM_TIME AS OF needs a time", Hint{"write one as '2031-04-09 12:00:00'"});
  }
  for (const iceberg::HistoryEntry& entry : metadata.history | std::views::reverse) {
    if (entry.timestamp_ms > calendar::floor_div(time.integer(), 1000)) continue;
    if (SnapshotPtr snapshot = metadata.find_snapshot(entry.snapshot_id)) return snapshot;
    break;
  }
  throw Error(ErrorCode::InvalidArgument,
              fmt::format("`{}` has no snapshot from {}: it had none yet, or that one has expired", table.name,
                          formats::scalar_text(time, Kind::Instant, zone)),
              listed_by(table, "history"));
}

SnapshotPtr snapshot_with_id(const catalog::Table& table, const TableMetadata& metadata, std::int64_t id) {
  if (SnapshotPtr snapshot = metadata.find_snapshot(id)) return snapshot;
  throw Error(ErrorCode::InvalidArgument, fmt::format("`{}` has no snapshot {}", table.name, id),
              listed_by(table, "snapshots"));
}

TableVersion version_named(const ReadScope& scope, const catalog::Table& table, const TableMetadata& metadata,
                           hiveql::AsOf::Kind kind, const engine::Typed& given) {
  const auto in_own_schema = [&](const SnapshotPtr& snapshot) {
    return TableVersion{snapshot, snapshot->schema_id.value_or(metadata.current_schema_id)};
  };
  if (kind == hiveql::AsOf::Kind::Time) return in_own_schema(snapshot_at_time(scope, table, metadata, given));
  if (!given.is_known() || !(given.type.is_integer() || given.type.is_text())) {
    throw Error(ErrorCode::WrongType, "FOR SYSTEM_VERSION AS OF needs a snapshot's id, or a branch or a tag in quotes");
  }
  const Value& value = given.constant.value();
  if (given.type.is_integer()) return in_own_schema(snapshot_with_id(table, metadata, value.integer()));
  if (const auto ref = metadata.refs.find(value.text()); ref != metadata.refs.end()) {
    const SnapshotPtr head = snapshot_with_id(table, metadata, ref->second.snapshot_id);
    return ref->second.is_branch ? TableVersion{head, metadata.current_schema_id} : in_own_schema(head);
  }
  if (const auto id = parse_number<std::int64_t>(value.text())) {
    return in_own_schema(snapshot_with_id(table, metadata, *id));
  }
  if (value.text() == iceberg::kMainBranch) return {nullptr, metadata.current_schema_id};
  throw Error(ErrorCode::InvalidArgument,
              fmt::format("`{}` has no branch or tag {}", table.name, excerpt(value.text())), listed_by(table, "refs"));
}

}  // namespace

TableVersion version_as_of(const ReadScope& scope, const catalog::Table& table, const TableMetadata& metadata,
                           const hiveql::AsOf& as_of) {
  const engine::Typed given = engine::evaluate_constant(as_of.value, scope.binder, scope.dialect);
  try {
    return version_named(scope, table, metadata, as_of.kind, given);
  } catch (const Error& error) {
    throw error.at(as_of.value.position);
  }
}

}  // namespace dipper::tables
