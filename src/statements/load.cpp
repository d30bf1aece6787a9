// LOAD DATA.
#include <fmt/format.h>
#include <fnmatch.h>

#include "engine/files/format.h"
#include "engine/translation.h"
#include "lake/partition_name.h"
#include "statements/statements.h"
#include "storage/path.h"
#include "tables/folder/dimension_events.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/folder/partition_clause.h"
#include "tables/folder/table_writer.h"
#include "tables/policy/detours.h"

namespace dipper::statements {
namespace {

/// The file, the files in the folder, or those whose names match a pattern such as `*.csv`.
std::vector<lake::File> files_at(const CatalogScope& scope, const std::string& path) {
  const std::optional<storage::Entry> entry = scope.stores.storage().find(path);
  if (entry && !entry->is_folder) return {{path, entry->stamp}};
  const std::string folder = entry ? path : storage::parent(path);
  const std::string pattern(entry ? "*" : storage::base_name(path));
  std::vector<lake::File> files;
  for (const storage::Entry& each : scope.stores.storage().list(folder)) {
    if (lake::is_hidden(each.name) || fnmatch(pattern.c_str(), each.name.c_str(), 0) != 0) continue;
    if (each.is_folder) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("{} holds the folder {}", folder, each.name),
                  Hint{"load each folder's files, or make an EXTERNAL table with this LOCATION"});
    }
    files.push_back({storage::child(folder, each.name), each.stamp});
  }
  if (!files.empty()) return files;
  throw Error(ErrorCode::Storage, fmt::format("there is no file to load at {}", path), Hint{"check the path"});
}

/// One bad file would fail every query of the table, so each is opened as a scan would open it.
void check_readable(const ReadScope& scope, const catalog::Table& table, const std::string& partition,
                    const std::vector<lake::File>& files) {
  const auto place = std::make_shared<lake::Partition>(partition);
  std::vector<lake::DataFile> listed;
  for (const lake::File& file : files) {
    if (file.stamp.size > 0) listed.push_back({file, place});
  }
  // The files join those that the partition has, so they must be of its format.
  const catalog::Partition stored =
      partition.empty()
          ? catalog::Partition()
          : scope.stores.catalog_of(table).partitions().find(table.id, partition).value_or(catalog::Partition());
  if (!stored.format.unreadable.empty()) throw tables::in_own_format(table, stored);
  const std::shared_ptr<const lake::Table> rows =
      rows_by_format(scope, table, {stored}).back()->only(listed, /*is_exact=*/false);
  const auto is_probed = [&](const lake::DataFile& file) {
    return engine::file_format(rows->layout().definition.serde).probe(*rows, file);
  };
  if (!std::ranges::all_of(listed, is_probed)) {
    std::ignore = scope.executor.values_of(scope.executor.local_job(engine::count_rows(rows)));
  }
}

void load_files(const WriteScope& scope, const hiveql::LoadData& load, const catalog::Table& table) {
  require(table, Capability::Folders, "LOAD DATA", load.table.position);
  const std::string partition = tables::PartitionClause(scope, table, load.partition).name();
  tables::Transaction transaction(scope);
  transaction.lock({table});
  const std::vector<lake::File> files =
      files_at(scope, load.local ? storage::locate_here(load.path) : scope.stores.locate(load.path));
  for (const lake::File& file : files) refuse_detour(scope, file.path);
  if (table.temporary && !storage::store_of(files[0].path).empty()) {
    throw Error(ErrorCode::Unsupported, "a temporary table can load only this machine's files",
                Hint{"make a temporary EXTERNAL table with their folder as its LOCATION"}, load.table.position);
  }
  check_readable(scope, table, partition, files);

  tables::TableWriter writer(scope, transaction, table);
  writer.treat_own_formats(tables::TableWriter::OwnFormats::Kept);
  const std::string folder = writer.include(partition);
  lake::Commit& commit = transaction.at(table.location);
  for (const lake::File& file : files) {
    scope.context.cancellation.check();
    commit.take(table.location, folder, commit.new_name(tables::extension_of(file.path)), file.path,
                lake::Commit::Source::Kept);
    // Without LOCAL the files move, as in Hive.
    const std::string source = storage::parent(file.path);
    if (!load.local) transaction.at(source).remove(source, source, file);
  }
  transaction.use_trash("OVERWRITE");
  if (load.overwrite) writer.replace_written();
  transaction.commit([&] { writer.record(table.id); });
}

}  // namespace

Result run(const WriteScope& scope, const hiveql::LoadData& load) {
  const catalog::Table table = scope.names.require_table(load.table);
  load_files(scope, load, table);
  if (load.overwrite) erase_orphaned_events(scope, table);
  return {};
}

}  // namespace dipper::statements
