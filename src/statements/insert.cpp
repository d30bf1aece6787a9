// INSERT into tables of files, directories and topics, alone or several from one FROM clause.
#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "engine/files/format.h"
#include "engine/translation.h"
#include "lake/partition_name.h"
#include "scan/topic_writer.h"
#include "statements/statements.h"
#include "storage/path.h"
#include "tables/changes/erasure.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/folder/partition_clause.h"
#include "tables/folder/table_writer.h"

namespace dipper::statements {
namespace {

using catalog::Table;
using hiveql::Insert;

/// A directory is an external table without a name, whose columns are the query's.
Table directory_table(const CatalogScope& scope, const Insert::Directory& directory) {
  const std::string location =
      directory.local ? storage::locate_here(directory.path) : scope.stores.locate(directory.path);
  check_folder(scope, location);
  for (const storage::Entry& entry : scope.stores.lake_at(location).storage().list(location)) {
    if (!entry.is_folder || lake::is_hidden(entry.name)) continue;
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("{} holds the folder {}, so it is not overwritten", location, entry.name),
                Hint{"name a new folder, or one that holds only an earlier result"});
  }
  return {
      .database = scope.context.database,
      .name = location,
      .kind = Table::Kind::Files,
      .serde_properties = directory.format.serde_properties,
      .location = location,
      .serde = engine::choose_serde(directory.format, /*has_location=*/true, /*external=*/true, scope.context.notice),
      .external = true};
}

Result run_inserts(const WriteScope& scope, std::span<const Insert> inserts) {
  std::vector<Table> tables;
  for (const Insert& insert : inserts) {
    const Table& table = tables.emplace_back(insert.directory ? directory_table(scope, *insert.directory)
                                                              : scope.names.require_table(insert.table));
    if (tables::kind_of(table).sink == nullptr) require(table, Capability::Folders, "INSERT", insert.table.position);
    if (tables::kind_of(table).sink == tables::kind_of(tables[0]).sink) continue;
    throw Error(ErrorCode::Unsupported,
                has(table, Capability::Snapshots) || has(tables[0], Capability::Snapshots)
                    ? "one statement cannot write to both an Iceberg table and another table, because they commit apart"
                    : "one statement cannot write to both topics and files, because they commit apart",
                Hint{"write one statement for each kind"}, insert.table.position);
  }
  tables::InsertQueries queries(scope, inserts);
  std::unique_ptr<tables::TableSink> sink = tables::kind_of(tables[0]).sink(scope, queries, tables);
  for (const Insert& insert : inserts) sink->add(insert, tables[&insert - inserts.data()]);
  scope.writes.rows = sink->commit();
  sink.reset();
  for (const Insert& insert : inserts) {
    if (insert.overwrite) erase_orphaned_events(scope, tables[&insert - inserts.data()]);
  }
  return {};
}

}  // namespace

Result run(const WriteScope& scope, const Insert& insert) { return run_inserts(scope, {&insert, 1}); }
Result run(const WriteScope& scope, const hiveql::MultiInsert& inserts) { return run_inserts(scope, inserts.branches); }

}  // namespace dipper::statements
