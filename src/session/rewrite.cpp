// The statements that replace some of a Parquet table's files: UPDATE, DELETE, MERGE and CONCATENATE.
#include <fmt/format.h>

#include <algorithm>

#include "engine/translation.h"
#include "session/file_tables.h"
#include "session/partition_clause.h"
#include "session/statements.h"
#include "session/table_writer.h"

namespace dipper::session {
namespace {

using catalog::Table;

Table require_parquet(State& state, const hiveql::TableName& name, std::string_view statement) {
  Table table = state.require_table(name);
  require_files(table, statement, name.position);
  if (table.serde == lake::kParquetSerde) return table;
  throw Error(ErrorCode::Unsupported, fmt::format("`{}` is a text table, which takes no {}", table.name, statement),
              Hint{"use INSERT OVERWRITE, or copy it to a Parquet table"}, name.position);
}

/// Commits the rows that `replacement` makes from some files, in their place.
template <typename Replacement>
void replace_files(State& state, Transaction& transaction, const Table& table, const std::vector<lake::DataFile>& files,
                   Replacement replacement) {
  TableWriter writer(state, transaction, table);
  for (const lake::DataFile& file : files) {
    transaction.at(table.location).remove(table.location, writer.include(file.partition->name), file.file);
  }
  // Other engines may keep columns in an external table's files that its definition leaves out.
  writer.write(replacement(state.rows_of(table)->only(files, /*keeps_every_column=*/table.external)));
  transaction.commit([&] { writer.record(table.id); });
}

}  // namespace

Result run(State& state, const hiveql::Merge& merge) {
  constexpr std::int64_t kChanges = 0;
  const Table table = require_parquet(state, merge.table, "UPDATE, DELETE or MERGE");
  Transaction transaction(state);
  transaction.lock({table});
  const std::shared_ptr<const lake::Table> target = state.rows_of(table);
  state.connection->hold(kChanges, state.job(engine::translate_changes(merge, target, state, state.dialect)));

  const bool changes_matches = std::ranges::any_of(
      merge.clauses, [](const auto& clause) { return clause.action != hiveql::Merge::Clause::Action::Insert; });
  std::vector<std::int64_t> touched;
  for (const std::vector<Value>& file : state.values_of(engine::summarise_changes(kChanges))) {
    if (!file[0].is_null() && file[1].integer() > 1 && changes_matches) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("{} rows of the source match one row of `{}`", file[1].integer(), table.name),
                  Hint{"keep one source row for each key, for example with QUALIFY row_number() OVER (...) = 1"},
                  merge.condition->position);
    }
    if (!file[0].is_null() && file[2].integer() > 0) touched.push_back(file[0].integer());
    state.rows_written += file[2].integer();
  }
  if (state.rows_written == 0) return {};
  replace_files(state, transaction, table, target->files_with(touched),
                [&](const auto& files) { return engine::apply_changes(kChanges, files, state, state.dialect); });
  return {};
}

Result run(State& state, const hiveql::Concatenate& concatenate) {
  const Table table = require_parquet(state, concatenate.table, "CONCATENATE");
  Transaction transaction(state);
  transaction.lock({table});
  std::vector<lake::Partition> partitions;
  for (const catalog::Partition& partition : PartitionClause(state, table, concatenate.partition).matching()) {
    partitions.push_back({partition.name, folder_of(table, partition)});
  }
  const std::shared_ptr<const lake::Table> rows = state.rows_of(table);
  std::vector<lake::DataFile> small = rows->files(partitions);
  std::erase_if(small,
                [&](const lake::DataFile& file) { return file.file.stamp.size > rows->layout().file_bytes / 2; });
  std::map<std::string, int> counts;
  for (const lake::DataFile& file : small) ++counts[file.partition->name];
  std::erase_if(small, [&](const lake::DataFile& file) { return counts[file.partition->name] == 1; });
  if (small.empty()) return {};
  replace_files(state, transaction, table, small,
                [&](const auto& files) { return engine::all_rows(files, state, state.dialect); });
  return {};
}

}  // namespace dipper::session
