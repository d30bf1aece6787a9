#include "tables/path/path_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/strings/utf8.h"
#include "engine/files/format.h"
#include "engine/files/text/options.h"
#include "hiveql/printer.h"
#include "settings/paths.h"
#include "tables/iceberg/operations.h"
#include "tables/path/folder_keys.h"
#include "tables/path/path_columns.h"

namespace dipper::tables {
namespace {

/// A view lends its definer's right, and a rule may not depend on files that no grant protects.
void require_path_right(const CatalogScope& scope, const std::string& path, engine::Definer* definer) {
  if (definer != nullptr && definer->viewer) {
    throw Error(ErrorCode::Unsupported, "a mask or a row filter cannot read a path",
                Hint{"make a table of the files, and read that"});
  }
  definer == nullptr ? scope.access.require_naming("reading a path") : scope.policies.borrow_path(path, *definer);
}

/// The reader of a server's view must not choose how its files are cut into columns.
Properties path_settings(const CatalogScope& scope, const catalog::Table& table, bool is_for_definer) {
  Properties properties = effective_properties(scope, table);
  if (!is_for_definer) return properties;
  const execution::Settings at_start = scope.settings.at_start();
  for (const settings::Setting* each : settings::kPathSettings) {
    properties[each->key] = at_start.find(each->key).value();
  }
  return properties;
}

/// A folder's value wins over a file's column of the same name, unless that would leave the files no column.
void drop_key_columns(lake::Definition& table) {
  const auto styles = table.properties.find(engine::duck::kSniffedKey);
  for (std::size_t column = table.columns.size(); column-- > 0;) {
    if (std::ranges::count(table.keys, table.columns[column].name, &Field::name) == 0) continue;
    if (table.columns.size() == 1) {
      throw Error(ErrorCode::Unsupported,
                  fmt::format("the files in {} have no column but their folders' keys", table.name));
    }
    table.columns.erase(table.columns.begin() + static_cast<std::ptrdiff_t>(column));
    if (styles != table.properties.end() && !styles->second.empty()) styles->second.erase(column, 1);
  }
}

std::shared_ptr<const lake::Table> rows_in(const ReadScope& scope, lake::Definition definition, const PathFiles& found,
                                           const FolderKeys& keys) {
  const auto listings = std::make_shared<std::map<std::string, lake::Listing>>();
  std::vector<lake::Partition> partitions;
  for (std::size_t index = 0; index < found.files.size(); ++index) {
    lake::Listing& listing = (*listings)[keys.partitions[index]];
    if (listing.files.empty()) partitions.push_back({keys.partitions[index], found.root});
    listing.files.push_back(found.files[index]);
  }
  const auto list = [listings](std::span<const lake::Partition> wanted) {
    std::vector<lake::Listing> chosen;
    for (const lake::Partition& each : wanted) chosen.push_back(listings->at(each.name));
    return chosen;
  };
  return std::make_shared<lake::Table>(
      engine::layout_of(std::move(definition)), [partitions](const catalog::PartitionFilter&) { return partitions; },
      list, found.snapshot, scope.snapshots.file_counters(), scope.context.notice_once(),
      /*is_private=*/found.is_stream);
}

PathTable open_path(const ReadScope& scope, const std::string& path, bool is_for_definer) {
  const PathFiles found = find_path_files(scope, path);
  const std::string name = utf8::repair(path);
  if (!found.iceberg_metadata.empty()) {
    // A metadata file can name any other file.
    if (!is_for_definer || !scope.context.checks_grants()) scope.access.require_admin("reading Iceberg by a path");
    return {iceberg_table_at(scope, name, found.iceberg_metadata)};
  }

  catalog::Table table{.database = hiveql::TableName::kPath,
                       .name = name,
                       .kind = catalog::Table::Kind::Files,
                       .location = found.root,
                       .external = true};
  const FolderKeys keys(found.keyed_folders);
  lake::Definition definition{
      .name = name, .keys = keys.keys, .properties = path_settings(scope, table, is_for_definer)};
  infer_columns(scope, found, definition);
  drop_key_columns(definition);
  table.serde = definition.serde;
  table.columns = stored_columns(definitions_of(definition.columns, {}));
  table.partition_keys = stored_columns(definitions_of(definition.keys, {}));
  return {std::move(table), rows_in(scope, std::move(definition), found, keys)};
}

}  // namespace

const PathTable& table_at_path(const ReadScope& scope, const hiveql::TableName& name, engine::Definer* definer) {
  try {
    require_path_right(scope, name.name, definer);
    // What a pipe's owner may reach differs from what its runner may.
    const std::string key =
        fmt::format("{} {} {}", definer != nullptr, hiveql::quote_name(scope.context.identity.user), name.name);
    std::shared_ptr<const PathTable>& table = scope.snapshots.table_at(key);
    if (!table) table = std::make_shared<PathTable>(open_path(scope, name.name, definer != nullptr));
    if (!name.as_of || !table->rows) return *table;
    throw Error(ErrorCode::Unsupported,
                fmt::format("{} is no Iceberg table, so it has no versions", table->definition.name));
  } catch (const Error& error) {
    throw error.at(name.position);
  }
}

}  // namespace dipper::tables
