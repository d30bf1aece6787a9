// DROP TABLE, DROP VIEW and TRUNCATE.
#include <fmt/format.h>

#include "session/statements/statements.h"
#include "session/tables/dimension_events.h"
#include "session/tables/file_tables.h"
#include "session/tables/folders.h"
#include "session/tables/partition_clause.h"
#include "session/tables/stored_index.h"
#include "session/tables/table_writer.h"

namespace dipper::session {

using catalog::Table;

namespace {

void remove_rows(State& state, const hiveql::TruncateTable& truncate, const Table& table) {
  Transaction transaction(state);
  transaction.lock({table});
  if (!truncate.purge) transaction.use_trash("TRUNCATE");
  const std::vector<catalog::Partition> partitions = PartitionClause(state, table, truncate.partition).matching();
  if (partitions.empty() && !truncate.partition.empty()) {
    throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no such partition", table.name),
                Hint{"SHOW PARTITIONS lists them"}, truncate.partition[0].position);
  }
  TableWriter writer(state, transaction, table);
  for (const catalog::Partition& partition : partitions) writer.include(partition.name);
  writer.replace_written();
  if (truncate.partition.empty()) remove_events(state, transaction, table);
  transaction.commit([&] {
    writer.record(table.id);
    Table stored = state.require_table(truncate.table);
    if (truncate.partition.empty() && stored.properties.erase(kScdProperty) > 0) {
      state.catalog_of(table).put_table(stored);
    }
  });
}

}  // namespace

Result run(State& state, const hiveql::DropTable& drop) {
  if (!drop.if_exists && !state.settings.is_on("hive.exec.drop.ignorenonexistent")) state.require_table(drop.table);
  const std::optional<Table> table = state.find_table(drop.table);
  if (!table) {
    if (!drop.if_exists) state.notice(fmt::format("there is no `{}` to drop", drop.table.name));
    if (state.depot.has_metastore() && state.access.is_admin()) {
      state.catalog.forget_table(state.key_of(drop.table).first, drop.table.name);
      remove_dropped_indexes(state);
    }
    return {};
  }
  if (const bool is_view = table->kind == Table::Kind::View; is_view != drop.view) {
    if (drop.if_exists) return {};
    throw Error(ErrorCode::InvalidArgument, fmt::format("`{}` is a {}", table->name, is_view ? "view" : "table"),
                Hint{is_view ? "use DROP VIEW" : "use DROP TABLE"}, drop.table.position);
  }
  Transaction transaction(state);
  drop.purge ? transaction.purge(*table) : transaction.use_trash("DROP");
  drop_files(state, transaction, {*table});
  transaction.commit([&] { state.catalog_of(*table).remove_table(table->id); });
  remove_dropped_indexes(state);
  return {};
}

Result run(State& state, const hiveql::TruncateTable& truncate) {
  const Table table = state.require_table(truncate.table);
  require_files(table, "TRUNCATE", truncate.table.position);
  if (!owns_files(table)) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("`{}` is EXTERNAL, so TRUNCATE would delete files that it does not own", table.name),
                Hint{"to allow it, set the table's property external.table.purge to true"}, truncate.table.position);
  }
  remove_rows(state, truncate, table);
  if (!truncate.partition.empty()) erase_orphaned_events(state, table);
  return {};
}

}  // namespace dipper::session
