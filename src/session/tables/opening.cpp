// Makes a stored definition ready to be read.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "formats/schema/location.h"
#include "lake/foreign_folder.h"
#include "lake/partition_name.h"
#include "session/state.h"
#include "session/tables/file_tables.h"
#include "storage/path.h"

namespace dipper::session {

using catalog::Table;

constexpr const char* kZoneKey = "hive.local.time.zone";

Properties State::properties_of(const Table& table) {
  Properties properties = table.all_properties();
  std::erase_if(properties, [](const auto& entry) { return is_for_lake(entry.first); });
  if (table.kind != Table::Kind::Topic) properties.erase("kafka.bootstrap.servers");
  properties = credentials.with_settings(properties);
  // A reader's zone would move times past a row filter.
  const bool is_servers = settings.is_changed(kZoneKey) && access.has_rules(table);
  properties[kZoneKey] = (is_servers ? settings.at_start().dialect() : dialect).zone.name();
  return properties;
}

std::string State::name_of(const Table& table) const {
  return table.database == database ? table.name : table.database + "." + table.name;
}

std::shared_ptr<const scan::Table> State::compile(const Table& table) {
  Properties properties = properties_of(table);
  // A schema in a store is read with the statement's login, here and on Spark's workers.
  for (const auto& [key, value] : Properties(properties)) {
    const std::string_view url = trim(value);
    if (!key.ends_with(".schema.url") || url.empty() || url == "none" || formats::is_web_location(url)) continue;
    const std::string path = depot.locate(url);
    if (!storage::store_of(path).empty()) depot.storage().carry(properties[key] = path, properties);
  }
  return std::make_shared<scan::Table>(
      scan::Definition{name_of(table), fields_of(table.columns), std::move(properties)}, notice_once(), cancellation);
}

std::shared_ptr<const lake::Layout> State::layout(const Table& table) {
  refuse_unreadable(table);
  return std::make_shared<lake::Layout>(lake::Definition{
      name_of(table), fields_of(table.columns), fields_of(table.partition_keys), table.serde, properties_of(table)});
}

std::shared_ptr<const lake::Table> State::rows_of(const Table& table) {
  std::shared_ptr<const lake::Table>& rows = file_tables_[{table.temporary, table.id, table.location}];
  if (rows) return rows;
  const std::shared_ptr<lake::Snapshot> snapshot = snapshot_at(table.location);
  const auto partitions = [this, table, snapshot,
                           is_plain = std::make_shared<std::once_flag>()](const catalog::PartitionFilter& filter) {
    // Listing a folder shows any log in it, but not one above it.
    if (table.external && (!table.partition_keys.empty() || table.location.find('=') != std::string::npos)) {
      std::call_once(*is_plain, [&] { lake::refuse_foreign_folder(snapshot->storage(), table.location); });
    }
    std::vector<lake::Partition> found;
    for (const catalog::Partition& each : partitions_of(catalog_of(table), table, filter)) {
      if (each.has_own_format) throw in_own_format(table, each);
      found.push_back({each.name, folder_of(table, each)});
    }
    if (snapshot->is_behind(table.location)) throw changed_meanwhile(table);
    if (found.empty()) remark_on_folders(table);
    return found;
  };
  const bool is_private = table.temporary || (table.database == kAuditDatabase && table.id == 0);
  return rows = std::make_shared<lake::Table>(layout(table), partitions, snapshot, file_counters, notice_once(),
                                              is_private);
}

void State::remark_on_folders(const Table& table) {
  if (catalog_of(table).has_partitions(table.id)) return;
  const auto is_folder = [](const storage::Entry& entry) { return entry.is_folder && !lake::is_hidden(entry.name); };
  if (std::ranges::none_of(lake_at(table.location).storage().list(table.location), is_folder)) return;
  notice(fmt::format("`{0}` has folders but no partitions, so it has no rows; MSCK REPAIR TABLE {0} registers them",
                     name_of(table)));
}

}  // namespace dipper::session
