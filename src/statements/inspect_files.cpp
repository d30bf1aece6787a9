// The statements that compare a table's folders with the catalog: MSCK and ANALYZE TABLE.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/partition_values.h"
#include "engine/translation.h"
#include "lake/discovery.h"
#include "metastore/definitions.h"
#include "settings/files.h"
#include "statements/statements.h"
#include "storage/path.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/partition_clause.h"
#include "tables/transaction.h"

namespace dipper::statements {
namespace {

using catalog::Partition;
using catalog::Table;

void judge_faults(const CatalogScope& scope, const std::vector<std::string>& faults) {
  const std::string_view validation = scope.settings.get(settings::kMsckPathValidation);
  if (faults.empty() || validation == "ignore") return;
  const std::string first = faults[0] + (faults.size() > 1 ? fmt::format(" (and {} more)", faults.size() - 1) : "");
  if (validation == "skip") return scope.context.notice("skipped: " + first);
  throw Error(ErrorCode::InvalidArgument, first, Hint{"move it away, or SET hive.msck.path.validation=skip"});
}

/// Other writers spell a missing value as their language does, and pandas a column of integers with one as floats.
std::optional<Value> key_in_folder(std::string_view text, const Type& type) {
  if (type.is_integer() && text.ends_with(".0")) text.remove_suffix(2);
  if (std::optional<Value> value = engine::parse_key(text, type)) return value;
  constexpr std::array kMissing{"null", "none", "nan", "nat", "<na>"};
  return std::ranges::count(kMissing, lower(text)) > 0 ? std::optional(Value()) : std::nullopt;
}

/// The folders of the partitions that are not registered, by their names.
std::map<std::string, std::string> unregistered(const CatalogScope& scope, const Table& table,
                                                const std::vector<Partition>& registered, lake::Discovery found) {
  const std::vector<Field> keys = tables::fields_of(table.partition_keys);
  std::set<std::string> known_names;
  std::set<std::string> known_folders;
  for (const Partition& partition : registered) {
    known_names.insert(partition.name);
    known_folders.insert(tables::folder_of(table, partition));
  }
  std::map<std::string, std::string> folders;
  for (const auto& [texts, folder] : found.partitions) {
    if (known_folders.contains(folder)) continue;
    std::vector<Value> values;
    while (values.size() < keys.size()) {
      std::optional<Value> value = key_in_folder(texts[values.size()], keys[values.size()].type);
      if (!value) break;
      values.push_back(std::move(*value));
    }
    if (values.size() < keys.size()) {
      const Field& key = keys[values.size()];
      found.faults.push_back(
          fmt::format("{} has no {} for the key `{}`", utf8::repair(folder), key.type.name(), key.name));
      continue;
    }
    const std::string name = engine::partition_name(values, keys);
    if (known_names.contains(name)) {
      // SET LOCATION leaves the folder of the partition's own name behind.
      if (folder == storage::child(table.location, name)) continue;
      found.faults.push_back(fmt::format("{} is a second folder of the partition {}", utf8::repair(folder), name));
      continue;
    }
    if (const auto [other, is_new] = folders.emplace(name, folder); !is_new) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("both {} and {} are the partition {}", other->second, folder, name),
                  Hint{"move the files of one into the other"});
    }
  }
  judge_faults(scope, found.faults);
  return folders;
}

struct Totals {
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::uint64_t rows = 0;

  void store(Properties& properties, bool has_rows) const {
    metastore::erase_statistics(properties);
    properties["numFiles"] = std::to_string(files);
    properties["totalSize"] = std::to_string(bytes);
    if (has_rows) properties["numRows"] = std::to_string(rows);
  }
};

}  // namespace

Result run(const WriteScope& scope, const hiveql::CheckTable& check) {
  const Table table = scope.names.require_table(check.table);
  require(table, Capability::Folders, "MSCK", check.table.position);
  tables::Transaction transaction(scope);
  transaction.lock({table});
  catalog::Catalog& catalog = scope.stores.catalog_of(table);
  std::vector<Partition> missing = catalog.partitions().list(table.id, {});
  storage::Storage& storage = scope.stores.lake_at(table.location).storage();
  lake::Discovery seen = lake::discover_partitions(storage, table.location, tables::fields_of(table.partition_keys),
                                                   scope.context.cancellation);
  std::set<std::string> listed;
  for (const lake::Discovery::Found& each : seen.partitions) listed.insert(each.folder);
  const std::map<std::string, std::string> found = unregistered(scope, table, missing, std::move(seen));
  std::erase_if(missing, [&](const Partition& each) {
    return listed.contains(tables::folder_of(table, each)) || storage.find(tables::folder_of(table, each));
  });

  const bool adds = check.repair && check.adds;
  const bool drops = check.repair && check.drops;
  std::string not_registered = "Partitions not in metastore:";
  std::string without_folder = "Partitions missing from filesystem:";
  std::vector<std::string> lines;
  for (const auto& [name, folder] : found) {
    not_registered += fmt::format("\t{}:{}", table.name, name);
    if (adds) lines.push_back(fmt::format("Repair: Added partition to metastore {}:{}", table.name, name));
  }
  for (const Partition& partition : missing) {
    without_folder += fmt::format("\t{}:{}", table.name, partition.name);
    if (drops) {
      lines.push_back(fmt::format("Repair: Dropped partition from metastore {}:{}", table.name, partition.name));
    }
  }
  if (!lines.empty()) {
    transaction.at(table.location).redefine(table.location);
    transaction.commit([&] {
      for (const auto& [name, folder] : found) {
        if (adds) catalog.partitions().put(table.id, tables::partition_at(table, name, folder));
      }
      for (const Partition& partition : missing) {
        if (drops) catalog.partitions().remove(table.id, partition.name);
      }
      tables::forget_statistics(catalog, table);
    });
  }
  if (!missing.empty()) lines.insert(lines.begin(), without_folder);
  if (!found.empty()) lines.insert(lines.begin(), not_registered);
  return lines.empty() ? Result() : execution::line_result("result", lines);
}

Result run(const WriteScope& scope, const hiveql::AnalyzeTable& analyze) {
  const Table table = scope.names.require_table(analyze.table);
  if (has(table, Capability::Snapshots)) {
    scope.context.notice("an Iceberg table's statistics are always up to date, so ANALYZE TABLE does nothing");
    return {};
  }
  require(table, Capability::Folders, "ANALYZE TABLE", analyze.table.position);
  tables::Transaction transaction(scope);
  transaction.lock({table});
  const tables::PartitionClause clause(scope, table, analyze.partition);
  std::vector<Partition> partitions = clause.matching();
  Totals all;
  std::map<std::string, Totals> by_partition;
  for (const std::shared_ptr<const lake::Table>& part : rows_by_format(scope, table, partitions)) {
    const std::vector<lake::DataFile> files = part->files(part->partitions());
    std::map<std::int64_t, std::int64_t> rows;
    if (analyze.counts_rows) {
      const auto counted =
          scope.executor.values_of(scope.executor.job(engine::count_rows(part->only(files, /*is_exact=*/false))));
      for (const std::vector<Value>& file : counted) rows[file[0].integer()] = file[1].integer();
    }
    for (const lake::DataFile& file : files) {
      for (Totals* totals : {&all, &by_partition[file.partition->name]}) {
        *totals = {totals->files + 1, totals->bytes + file.file.stamp.size, totals->rows + rows[file.id]};
      }
    }
  }
  transaction.commit([&] {
    Table stored = scope.names.require_table(analyze.table);
    if (clause.fixed().empty()) all.store(stored.properties, analyze.counts_rows);
    scope.stores.catalog_of(table).tables().put(stored);
    for (Partition& partition : partitions) {
      by_partition[partition.name].store(partition.statistics, analyze.counts_rows);
      if (!partition.name.empty()) scope.stores.catalog_of(table).partitions().put(table.id, partition);
    }
  });
  return {};
}

}  // namespace dipper::statements
