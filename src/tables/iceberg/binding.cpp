#include "tables/iceberg/binding.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tables/iceberg/metadata_tables.h"
#include "tables/iceberg/operations.h"
#include "tables/iceberg/source.h"
#include "tables/iceberg/time_travel.h"

namespace dipper::tables {
namespace {

using PolicyPtr = std::shared_ptr<const engine::TablePolicy>;

PolicyPtr policy_in(const ReadScope& scope, const catalog::Table& table, const iceberg::Schema& schema,
                    engine::Definer* definer) {
  return scope.policies.policy_for(table, with_file_name(iceberg_columns(schema)), definer);
}

/// Whether the user may see all of the table, and not just all the columns that it has now.
bool sees_everything(const ReadScope& scope, const catalog::Table& table, const PolicyPtr& policy,
                     const engine::Definer* definer) {
  return !policy || (!policy->hides() && (definer != nullptr || scope.access.allows(Right::Select, table)));
}

void require_snapshots(const ReadScope& scope, const catalog::Table& table, const engine::Definer* definer,
                       std::string_view what) {
  if (has(table, Capability::Snapshots)) return;
  if (definer == nullptr) scope.access.require(Right::See, table);
  throw Error(ErrorCode::Unsupported,
              fmt::format("{} needs an Iceberg table, and `{}` is a {}", what, table.name, kind_of(table).noun));
}

bool is_lacking_metadata_table(std::string_view name) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"all_data_files", "all_delete_files", "all_entries", "all_files", "all_manifests", "data_files", "delete_files",
       "entries", "manifests", "metadata_log_entries", "position_deletes"});
  return std::ranges::count(kNames, name) > 0;
}

/// `t.snapshots` would otherwise fail for want of a database `t`.
void refuse_short_name(const CatalogScope& scope, const hiveql::TableName& name) {
  if (name.database.empty() || name.database == Topics::kDatabase || scope.catalog.databases().find(name.database)) {
    return;
  }
  const std::optional<catalog::Table> meant = scope.catalog.tables().find(scope.context.database, name.database);
  if (!meant || !has(*meant, Capability::Snapshots) || !scope.access.allows(Right::See, *meant)) return;
  throw Error(
      ErrorCode::UnknownName, fmt::format("there is no database `{}`", name.database),
      Hint{fmt::format("a metadata table needs the database too: {}.{}.{}", meant->database, meant->name, name.name)},
      name.position);
}

}  // namespace

std::optional<catalog::Table> described_table(const CatalogScope& scope, const hiveql::TableName& name,
                                              bool is_for_definer) {
  const bool is_known = find_metadata_table(name.name) != nullptr;
  if (!is_known && !is_lacking_metadata_table(name.name)) return std::nullopt;
  const std::size_t dot = name.database.rfind('.');
  if (dot == std::string::npos) {
    if (!is_for_definer) refuse_short_name(scope, name);
    return std::nullopt;
  }
  // A REST catalog's namespace may hold a table of that name.
  if (scope.catalog.tables().find(name.database, name.name)) return std::nullopt;
  const hiveql::TableName owner{name.database.substr(0, dot), name.database.substr(dot + 1), name.position};
  if (owner.database.find('.') == std::string::npos && !scope.catalog.databases().find(owner.database)) {
    return std::nullopt;
  }
  catalog::Table table = scope.names.require_readable(owner, is_for_definer);
  if (is_known) return table;
  throw Error(ErrorCode::Unsupported, fmt::format("Dipper lacks Iceberg's metadata table `{}`", name.name),
              Hint{"it has snapshots, history, refs, files and partitions"}, name.position);
}

engine::FileTable bind_metadata_table(const ReadScope& scope, const catalog::Table& table,
                                      const hiveql::TableName& name, engine::Definer* definer) {
  require_snapshots(scope, table, definer, fmt::format("`.{}`", name.name));
  const MetadataTable& listing = *find_metadata_table(name.name);
  if (name.as_of && !listing.lists_files) {
    throw Error(ErrorCode::Unsupported, fmt::format("`.{}` covers all the snapshots, so it takes no AS OF", name.name));
  }
  const iceberg::MetadataPtr metadata = metadata_of(scope, table);
  const PolicyPtr policy = policy_in(scope, table, metadata->schema(), definer);
  engine::FileTable result{.temporary = table.temporary};
  if (!sees_everything(scope, table, policy, definer)) {
    if (listing.lists_files) {
      scope.access.deny("UNMASKED SELECT", object_of(table).path(),
                        fmt::format("`.{}` shows counts and values of all its rows and columns", name.name));
    }
    // A summary counts the rows, and can name partitions.
    result.policy = std::make_shared<engine::TablePolicy>(
        engine::TablePolicy{.table = policy->table, .blanks = {"summary", "manifest_list"}});
  }
  const TableVersion version = name.as_of ? version_as_of(scope, table, *metadata, *name.as_of)
                                          : TableVersion{metadata->current_snapshot(), metadata->current_schema_id};
  auto scan =
      std::make_shared<iceberg::TableScan>(scan_source(scope, table, metadata, version.snapshot, version.schema_id));
  result.rows = metadata_rows(scope, name.database + "." + name.name, listing, std::move(scan));
  return result;
}

engine::FileTable bind_version(const ReadScope& scope, const catalog::Table& table, const hiveql::AsOf& as_of,
                               engine::Definer* definer) {
  require_snapshots(scope, table, definer,
                    as_of.kind == hiveql::AsOf::Kind::Time ? "FOR SYSTEM_TIME AS OF" : "FOR SYSTEM_VERSION AS OF");
  const iceberg::MetadataPtr metadata = metadata_of(scope, table);
  PolicyPtr policy = policy_in(scope, table, metadata->schema(), definer);
  TableVersion version = version_as_of(scope, table, *metadata, as_of);
  // Masks and grants name today's columns. In today's schema, a renamed column is masked and a dropped one is absent.
  if (!sees_everything(scope, table, policy, definer)) version.schema_id = metadata->current_schema_id;
  if (version.schema_id != metadata->current_schema_id) {
    policy = policy_in(scope, table, metadata->schema(version.schema_id), definer);
  }
  return {iceberg_rows(scope, table, metadata, version.snapshot, version.schema_id), table.temporary, policy};
}

}  // namespace dipper::tables
