// INSERT into tables of files, directories and topics, alone or several from one FROM clause.
#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "engine/translation.h"
#include "lake/partition_name.h"
#include "scan/topic_writer.h"
#include "session/statements/statements.h"
#include "session/tables/dimension_events.h"
#include "session/tables/file_tables.h"
#include "session/tables/fillings.h"
#include "session/tables/folders.h"
#include "session/tables/partition_clause.h"
#include "session/tables/table_writer.h"
#include "storage/path.h"

namespace dipper::session {
namespace {

using catalog::Table;
using hiveql::Insert;

/// Translates a statement's INSERTs. With several, it reads their FROM clause once.
class Sources {
 public:
  Sources(State& state, std::span<const Insert> inserts) : state_(state) {
    if (inserts.size() == 1) return;
    for (const Insert& insert : inserts) queries_.push_back(&insert.query);
    shared_.emplace(&*std::get<hiveql::Box<hiveql::Select>>(inserts[0].query.first)->from);
  }

  engine::Translation translate(const Insert& insert) {
    return engine::translate(insert.query, state_, state_.dialect, shared_ ? &*shared_ : nullptr);
  }

  engine::Translation translate(const Insert& insert, const engine::ColumnMapping& mapping) {
    return engine::translate_insert(insert.query, mapping, state_, state_.dialect, shared_ ? &*shared_ : nullptr);
  }

  /// Call it after every INSERT is translated, and before any runs.
  void read_shared() {
    if (!shared_) return;
    state_.connection->hold(shared_->id,
                            state_.job(engine::translate_shared(queries_, *shared_, state_, state_.dialect)));
  }

 private:
  State& state_;
  std::vector<const hiveql::Query*> queries_;
  std::optional<engine::SharedRows> shared_;
};

std::uint64_t insert_into_topics(State& state, std::span<const Insert> inserts, const std::vector<Table>& tables) {
  Sources sources(state, inserts);
  std::vector<std::shared_ptr<const scan::Table>> topics;
  std::vector<scan::TopicWrite> writes;
  std::unique_ptr<engine::RowStream> stream;
  std::vector<engine::Translation> queries;
  std::size_t running = 0;
  for (const Insert& insert : inserts) {
    const scan::Table& table = *topics.emplace_back(state.compile(tables[topics.size()]));
    const engine::ColumnMapping mapping = column_mapping(insert, table);
    const auto next_rows = [&, index = queries.size()] {
      if (std::exchange(running, index) != index) {
        stream.reset();
        stream = state.connection->run(state.job(std::move(queries[index])));
      }
      return stream->next();
    };
    queries.push_back(sources.translate(insert, mapping));
    writes.push_back({table, next_rows, gives_values(mapping, table)});
  }
  state.scans->keep_order();
  sources.read_shared();
  stream = state.connection->run(state.job(std::move(queries[0])));
  return scan::write_topics(writes, state.service.home() / "writers", state.service.clusters(), state.notice_once(),
                            state.cancellation);
}

/// A directory is an external table without a name, whose columns are the query's.
Table directory_table(State& state, const Insert::Directory& directory) {
  const std::string location =
      directory.local ? storage::locate_here(directory.path) : state.depot.locate(directory.path);
  check_folder(state, location);
  for (const storage::Entry& entry : state.lake_at(location).storage().list(location)) {
    if (!entry.is_folder || lake::is_hidden(entry.name)) continue;
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("{} holds the folder {}, so it is not overwritten", location, entry.name),
                Hint{"name a new folder, or one that holds only an earlier result"});
  }
  return {.database = state.database,
          .name = location,
          .kind = Table::Kind::Files,
          .serde_properties = directory.format.serde_properties,
          .location = location,
          .serde = choose_serde(directory.format, /*has_location=*/true, /*external=*/true, state.notice),
          .external = true};
}

struct Branch {
  Branch(State& state, Transaction& transaction, const Table& table, const Insert& of)
      : insert(of), table_id(table.id), writer(state, transaction, table) {}

  const Insert& insert;
  std::int64_t table_id;
  TableWriter writer;
  engine::Translation rows;
};

std::uint64_t insert_into_files(State& state, std::span<const Insert> inserts, std::vector<Table> tables) {
  Transaction transaction(state);
  // Appending conflicts with nothing, so it needs its locks only to commit.
  const bool replaces = std::ranges::any_of(inserts, &Insert::overwrite);
  if (replaces) transaction.lock(tables);
  transaction.use_trash("OVERWRITE");

  Sources sources(state, inserts);
  std::list<Branch> branches;
  for (const Insert& insert : inserts) {
    Table& table = tables[&insert - inserts.data()];
    if (insert.directory) {
      table.columns = stored_columns(definitions_of(distinct_fields(sources.translate(insert).columns), {}));
    }
    Branch& branch = branches.emplace_back(state, transaction, table, insert);
    const PartitionClause clause(state, table, insert.partition);
    const engine::ColumnMapping mapping = column_mapping(state, insert, table);
    branch.rows = sources.translate(insert, mapping);
    if (insert.if_not_exists && state.catalog_of(table).find_partition(table.id, clause.name())) {
      branches.pop_back();
    } else if (mapping.fixed.size() == table.partition_keys.size()) {
      transaction.at(table.location).make_folder(table.location, branch.writer.include(clause.name()));
    }
  }

  sources.read_shared();
  std::uint64_t rows = 0;
  for (Branch& branch : branches) {
    rows += branch.writer.write(std::move(branch.rows));
    if (branch.insert.overwrite) branch.writer.replace_written();
  }
  if (!replaces) transaction.lock(tables);
  transaction.commit([&] {
    for (Branch& branch : branches) branch.writer.record(branch.table_id);
  });
  return rows;
}

Result run_inserts(State& state, std::span<const Insert> inserts) {
  std::vector<Table> tables;
  for (const Insert& insert : inserts) {
    const Table& table = tables.emplace_back(insert.directory ? directory_table(state, *insert.directory)
                                                              : state.require_table(insert.table));
    if (table.kind == Table::Kind::View) require_files(table, "INSERT", insert.table.position);
    if (table.kind == tables[0].kind) continue;
    throw Error(ErrorCode::Unsupported,
                "one statement cannot write to both topics and files, because they commit apart",
                Hint{"write one statement for each kind"}, insert.table.position);
  }
  state.rows_written = tables[0].kind == Table::Kind::Topic ? insert_into_topics(state, inserts, tables)
                                                            : insert_into_files(state, inserts, tables);
  for (const Insert& insert : inserts) {
    if (insert.overwrite) erase_orphaned_events(state, tables[&insert - inserts.data()]);
  }
  return {};
}

}  // namespace

Result run(State& state, const Insert& insert) { return run_inserts(state, {&insert, 1}); }
Result run(State& state, const hiveql::MultiInsert& inserts) { return run_inserts(state, inserts.branches); }

}  // namespace dipper::session
