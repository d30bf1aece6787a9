// DROP TABLE, DROP VIEW and TRUNCATE.
#include <fmt/format.h>

#include "settings/files.h"
#include "statements/statements.h"
#include "tables/folder/dimension_events.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/folder/partition_clause.h"
#include "tables/folder/table_writer.h"
#include "tables/iceberg/dropping.h"
#include "tables/iceberg/editor.h"
#include "tables/topic/indexes.h"

namespace dipper::statements {

using catalog::Table;

namespace {

void remove_rows(const WriteScope& scope, const hiveql::TruncateTable& truncate, const Table& table) {
  tables::Transaction transaction(scope);
  transaction.lock({table});
  if (!truncate.purge) transaction.use_trash("TRUNCATE");
  const std::vector<catalog::Partition> partitions =
      tables::PartitionClause(scope, table, truncate.partition).matching();
  if (partitions.empty() && !truncate.partition.empty()) {
    throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no such partition", table.name),
                Hint{"SHOW PARTITIONS lists them"}, truncate.partition[0].position);
  }
  tables::TableWriter writer(scope, transaction, table);
  for (const catalog::Partition& partition : partitions) writer.include(partition.name);
  writer.replace_written();
  if (truncate.partition.empty()) remove_events(scope, transaction, table);
  transaction.commit([&] {
    writer.record(table.id);
    Table stored = scope.names.require_table(truncate.table);
    if (truncate.partition.empty() && stored.properties.erase(tables::kScdProperty) > 0) {
      scope.stores.catalog_of(table).tables().put(stored);
    }
  });
}

}  // namespace

Result run(const WriteScope& scope, const hiveql::DropTable& drop) {
  if (!drop.if_exists && !scope.settings.get(settings::kDropIgnoresMissing)) scope.names.require_table(drop.table);
  const std::optional<Table> table = scope.names.find_table(drop.table);
  if (!table) {
    if (!drop.if_exists) scope.context.notice(fmt::format("there is no `{}` to drop", drop.table.name));
    if (scope.stores.has_metastore() && scope.access.is_admin()) {
      scope.catalog.tables().forget(scope.names.key_of(drop.table).first, drop.table.name);
      remove_dropped_indexes(scope);
    }
    return {};
  }
  if (const bool is_view = has(*table, Capability::Query); is_view != drop.view) {
    if (drop.if_exists) return {};
    throw Error(ErrorCode::InvalidArgument, fmt::format("`{}` is a {}", table->name, is_view ? "view" : "table"),
                Hint{is_view ? "use DROP VIEW" : "use DROP TABLE"}, drop.table.position);
  }
  drop_from_named_catalog(scope, *table, drop.purge);
  tables::Transaction transaction(scope);
  drop.purge ? transaction.purge(*table) : transaction.use_trash("DROP");
  drop_files(scope, transaction, {*table});
  transaction.commit([&] { scope.stores.catalog_of(*table).tables().remove(table->id); });
  remove_dropped_indexes(scope);
  return {};
}

Result run(const WriteScope& scope, const hiveql::TruncateTable& truncate) {
  const Table table = scope.names.require_table(truncate.table);
  const bool has_snapshots = has(table, Capability::Snapshots);
  if (!has_snapshots) require(table, Capability::Folders, "TRUNCATE", truncate.table.position);
  // A snapshot deletes no file.
  if (!has_snapshots && !tables::owns_files(table)) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("`{}` is EXTERNAL, so TRUNCATE would delete files that it does not own", table.name),
                Hint{"to allow it, set the table's property external.table.purge to true"}, truncate.table.position);
  }
  has_snapshots ? truncate_iceberg(scope, table, truncate.partition) : remove_rows(scope, truncate, table);
  if (!truncate.partition.empty()) erase_orphaned_events(scope, table);
  return {};
}

}  // namespace dipper::statements
