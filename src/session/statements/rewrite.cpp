// Also the statements that do only that: UPDATE, DELETE, MERGE and CONCATENATE.
#include "session/statements/rewrite.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/translation.h"
#include "session/statements/statements.h"
#include "session/tables/dimension_events.h"
#include "session/tables/file_tables.h"
#include "session/tables/partition_clause.h"

namespace dipper::session {
namespace {

using catalog::Table;

/// Takes the files out of the table, and returns them as one for the query that replaces them.
std::shared_ptr<const lake::Table> take_out(State& state, TableWriter& writer,
                                            const std::vector<lake::DataFile>& files) {
  for (const lake::DataFile& file : files) writer.remove(file);
  // A dimension's events keep only the columns that its source still has.
  return state.rows_of(writer.table())->only(files, /*is_exact=*/!writer.table().hidden);
}

using Files = std::vector<lake::DataFile>;

/// By partition, those of under half of the size that a writer aims for.
std::map<std::string, Files> small_files(const lake::Table& rows, const std::vector<lake::Partition>& partitions) {
  std::map<std::string, Files> small;
  for (const lake::DataFile& file : rows.files(partitions)) {
    if (file.file.stamp.size <= rows.layout().file_bytes / 2) small[file.partition->name].push_back(file);
  }
  return small;
}

/// If there are many: the smallest, up to the last that is tiny or no larger than those before it together.
Files worth_merging(Files files) {
  constexpr std::size_t kMany = 8;
  constexpr std::uint64_t kTinyBytes = 256 << 10;
  std::erase_if(files, [](const lake::DataFile& file) { return !lake::is_own_file(file.file.path); });
  if (files.size() < kMany) return {};
  std::ranges::sort(files, {}, [](const lake::DataFile& file) { return file.file.stamp.size; });
  std::size_t count = 0;
  std::uint64_t before = 0;
  for (const lake::DataFile& file : files) {
    if (file.file.stamp.size <= std::max(before, kTinyBytes)) count = &file - files.data() + 1;
    before += file.file.stamp.size;
  }
  files.resize(count);
  std::ranges::sort(files, {}, &lake::DataFile::file);
  return files;
}

/// Locks the table, and merges in each partition the files that `choose` picks from the small ones.
void merge_files(State& state, const Table& table, const std::function<std::vector<lake::Partition>()>& partitions,
                 Files (*choose)(Files)) {
  Transaction transaction(state);
  transaction.lock({table});
  Files chosen;
  for (auto& [name, small] : small_files(*state.rows_of(table), partitions())) {
    if (const Files files = choose(std::move(small)); files.size() > 1) {
      std::ranges::copy(files, std::back_inserter(chosen));
    }
  }
  if (chosen.empty()) return;
  TableWriter writer(state, transaction, table);
  // Each of Spark's tasks would make a file.
  writer.write(state.local_job(engine::all_rows(take_out(state, writer, chosen), state, state.dialect)));
  transaction.commit([&] { writer.record(table.id); });
}

}  // namespace

Table require_parquet(State& state, const hiveql::TableName& name, std::string_view statement) {
  Table table = state.require_table(name);
  require_files(table, statement, name.position);
  refuse_unreadable(table, name.position);
  refuse_unwritable(table);
  if (table.serde == lake::kParquetSerde) return table;
  throw Error(ErrorCode::Unsupported, fmt::format("`{}` is a text table, which takes no {}", table.name, statement),
              Hint{"use INSERT OVERWRITE, or copy it to a Parquet table"}, name.position);
}

ChangeSummary summarise_changes(State& state, std::int64_t changes) {
  ChangeSummary summary;
  for (const std::vector<Value>& file : state.values_of(state.job(engine::summarise_changes(changes)))) {
    summary.rows += file[2].integer();
    if (file[0].is_null()) continue;
    summary.most_matches = std::max(summary.most_matches, file[1].integer());
    if (file[2].integer() > 0) summary.files.push_back(file[0].integer());
  }
  return summary;
}

void write_changes(State& state, TableWriter& writer, std::int64_t changes, const ChangeSummary& summary) {
  const auto touched = take_out(state, writer, state.rows_of(writer.table())->files_with(summary.files));
  writer.write(engine::apply_changes(changes, touched, state, state.dialect));
}

void merge_small_files(State& state, const Table& table, const std::vector<lake::Partition>& partitions) {
  // A partition may have been dropped or moved since it was written.
  const auto still_there = [&] {
    std::vector<lake::Partition> left = partitions;
    std::erase_if(left, [&](const lake::Partition& partition) {
      if (partition.name.empty()) return false;
      const std::optional<catalog::Partition> stored = state.catalog_of(table).find_partition(table.id, partition.name);
      return !stored || folder_of(table, *stored) != partition.folder;
    });
    return left;
  };
  if (table.id != 0) merge_files(state, table, still_there, worth_merging);
}

void rewrite_all(State& state, TableWriter& writer, const Table& read_as) {
  const std::shared_ptr<const lake::Table> rows = state.rows_of(read_as);
  const Files files = rows->files(rows->partitions());
  for (const lake::DataFile& file : files) writer.remove(file);
  if (!files.empty()) writer.write(engine::all_rows(rows->only(files, /*is_exact=*/true), state, state.dialect));
}

Result run(State& state, const hiveql::Merge& merge) {
  constexpr std::int64_t kChanges = 0;
  const Table table = require_parquet(state, merge.table, "UPDATE, DELETE or MERGE");
  Transaction transaction(state);
  transaction.lock({table});
  const std::shared_ptr<const lake::Table> target = state.rows_of(table);
  state.connection->hold(kChanges, state.job(engine::translate_changes(merge, target, state, state.dialect)));

  const bool changes_matches = std::ranges::any_of(
      merge.clauses, [](const auto& clause) { return clause.action != hiveql::Merge::Clause::Action::Insert; });
  const ChangeSummary summary = summarise_changes(state, kChanges);
  if (summary.most_matches > 1 && changes_matches) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("{} rows of the source match one row of `{}`", summary.most_matches, table.name),
                Hint{"keep one source row for each key, for example with QUALIFY row_number() OVER (...) = 1"},
                merge.condition->position);
  }
  state.rows_written = summary.rows;
  const bool has_erased = changes_matches && erase_events(state, transaction, table, kChanges);
  if (summary.rows == 0 && !has_erased) return {};
  // What an overwrite has left in the trash has the old values too.
  if (changes_matches && table.properties.contains(kScdProperty)) transaction.purge(table);
  TableWriter writer(state, transaction, table);
  if (summary.rows > 0) write_changes(state, writer, kChanges, summary);
  transaction.commit([&] { writer.record(table.id); });
  return {};
}

Result run(State& state, const hiveql::Concatenate& concatenate) {
  const Table table = require_parquet(state, concatenate.table, "CONCATENATE");
  const auto named = [&] {
    std::vector<lake::Partition> partitions;
    for (const catalog::Partition& partition : PartitionClause(state, table, concatenate.partition).matching()) {
      partitions.push_back({partition.name, folder_of(table, partition)});
    }
    return partitions;
  };
  merge_files(state, table, named, [](Files all) { return all; });
  return {};
}

}  // namespace dipper::session
