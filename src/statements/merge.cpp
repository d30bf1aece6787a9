// The statements that rewrite files: UPDATE, DELETE, MERGE, CONCATENATE and APPLY CHANGES.
#include <fmt/format.h>

#include <algorithm>

#include "statements/statements.h"
#include "tables/changes/apply_changes.h"
#include "tables/changes/erasure.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/partition_clause.h"
#include "tables/folder/rewrite.h"

namespace dipper::statements {

using catalog::Table;

Result run(const WriteScope& scope, const hiveql::Merge& merge) {
  constexpr std::int64_t kChanges = 0;
  const Table table = require_editable(scope, merge.table, "UPDATE, DELETE or MERGE");
  tables::Transaction transaction(scope);
  transaction.lock({table});
  const std::unique_ptr<tables::TableEditor> editor = tables::kind_of(table).editor(scope, transaction, table);
  const bool deletes = merge.clauses[0].action == hiveql::Merge::Clause::Action::Delete;
  const std::string_view without_source = deletes ? "delete" : "update";
  editor->use_isolation_of(merge.source ? "merge" : without_source);
  scope.executor.hold(kChanges, engine::translate_changes(merge, editor->rows({}), scope.binder, scope.dialect));

  const bool changes_matches = std::ranges::any_of(
      merge.clauses, [](const auto& clause) { return clause.action != hiveql::Merge::Clause::Action::Insert; });
  const tables::ChangeSummary summary = summarise_changes(scope, kChanges);
  if (summary.most_matches > 1 && changes_matches) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("{} rows of the source match one row of `{}`", summary.most_matches, table.name),
                Hint{"keep one source row for each key, for example with QUALIFY row_number() OVER (...) = 1"},
                merge.condition->position);
  }
  scope.writes.rows = summary.rows;
  const bool has_erased = changes_matches && erase_events(scope, *editor, kChanges);
  if (summary.rows == 0 && !has_erased) return {};
  // What an overwrite has left in the trash has the old values too.
  if (changes_matches && table.properties.contains(tables::kScdProperty)) transaction.purge(table);
  write_changes(scope, *editor, {}, kChanges, summary);
  editor->commit();
  return {};
}

Result run(const WriteScope& scope, const hiveql::Concatenate& concatenate) {
  const Table table = require_rewritable(scope, concatenate.table, "CONCATENATE");
  const auto named = [&] {
    std::vector<lake::Partition> partitions;
    for (const catalog::Partition& partition :
         tables::PartitionClause(scope, table, concatenate.partition).matching()) {
      if (partition.has_own_format()) throw tables::in_own_format(table, partition);
      partitions.push_back({partition.name, tables::folder_of(table, partition)});
    }
    return partitions;
  };
  merge_files(scope, table, named, [](std::vector<lake::DataFile> all) { return all; });
  return {};
}

Result run(const WriteScope& scope, const hiveql::ApplyChanges& apply) {
  tables::Transaction transaction(scope);
  tables::ChangeApplier applier(scope, transaction, apply, scope.binder);
  const tables::ChangeCounts counts = applier.apply();
  applier.commit();
  return counts.result();
}

}  // namespace dipper::statements
