// LOAD DATA.
#include <fmt/format.h>
#include <fnmatch.h>

#include "engine/translation.h"
#include "lake/lines.h"
#include "lake/partition_name.h"
#include "session/rights/detours.h"
#include "session/statements/statements.h"
#include "session/tables/dimension_events.h"
#include "session/tables/file_tables.h"
#include "session/tables/folders.h"
#include "session/tables/partition_clause.h"
#include "session/tables/table_writer.h"
#include "storage/path.h"

namespace dipper::session {
namespace {

/// The file, the files in the folder, or those whose names match a pattern such as `*.csv`.
std::vector<lake::File> files_at(State& state, const std::string& path) {
  const std::optional<storage::Entry> entry = state.depot.storage().find(path);
  if (entry && !entry->is_folder) return {{path, entry->stamp}};
  const std::string folder = entry ? path : storage::parent(path);
  const std::string pattern(entry ? "*" : storage::base_name(path));
  std::vector<lake::File> files;
  for (const storage::Entry& each : state.depot.storage().list(folder)) {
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
void check_readable(State& state, const catalog::Table& table, const std::string& partition,
                    const std::vector<lake::File>& files) {
  const auto place = std::make_shared<lake::Partition>(partition);
  std::vector<lake::DataFile> listed;
  for (const lake::File& file : files) {
    if (file.stamp.size > 0) listed.push_back({file, place});
  }
  const std::shared_ptr<const lake::Table> rows = state.rows_of(table)->only(listed, /*is_exact=*/false);
  if (!rows->layout().text) {
    std::ignore = state.values_of(state.local_job(engine::count_rows(rows)));
    return;
  }
  for (const lake::DataFile& file : listed) lake::Lines(rows->open(file), file.file.path, 0).next();
}

void load_files(State& state, const hiveql::LoadData& load, const catalog::Table& table) {
  require_files(table, "LOAD DATA", load.table.position);
  const std::string partition = PartitionClause(state, table, load.partition).name();
  Transaction transaction(state);
  transaction.lock({table});
  const std::vector<lake::File> files =
      files_at(state, load.local ? storage::locate_here(load.path) : state.depot.locate(load.path));
  for (const lake::File& file : files) refuse_detour(state, file.path);
  if (table.temporary && !storage::store_of(files[0].path).empty()) {
    throw Error(ErrorCode::Unsupported, "a temporary table can load only this machine's files",
                Hint{"make a temporary EXTERNAL table with their folder as its LOCATION"}, load.table.position);
  }
  check_readable(state, table, partition, files);

  TableWriter writer(state, transaction, table);
  const std::string folder = writer.include(partition);
  lake::Commit& commit = transaction.at(table.location);
  for (const lake::File& file : files) {
    state.cancellation.check();
    commit.take(table.location, folder, commit.new_name(extension_of(file.path)), file.path,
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

Result run(State& state, const hiveql::LoadData& load) {
  const catalog::Table table = state.require_table(load.table);
  load_files(state, load, table);
  if (load.overwrite) erase_orphaned_events(state, table);
  return {};
}

}  // namespace dipper::session
