// INSERT into tables of files, and into directories.
#include <algorithm>
#include <list>

#include "tables/folder/file_tables.h"
#include "tables/folder/partition_clause.h"
#include "tables/folder/table_writer.h"
#include "tables/policy/detours.h"

namespace dipper::tables {
namespace {

class FolderSink final : public TableSink {
 public:
  FolderSink(const WriteScope& scope, InsertQueries& queries, const std::vector<catalog::Table>& targets)
      : scope_(scope),
        queries_(queries),
        targets_(targets),
        transaction_(scope),
        replaces_(std::ranges::any_of(queries.inserts(), &hiveql::Insert::overwrite)) {
    // Appending conflicts with nothing, so it needs its locks only to commit.
    if (replaces_) transaction_.lock(targets_);
    transaction_.use_trash("OVERWRITE");
  }

  void add(const hiveql::Insert& insert, catalog::Table table) override {
    if (insert.directory) table.columns = stored_columns(definitions_of(distinct_fields(queries_.columns(insert)), {}));
    if (insert.directory) refuse_schema_detour(scope_, table);
    Branch& branch = branches_.emplace_back(scope_, transaction_, table, insert.overwrite);
    const PartitionClause clause(scope_, table, insert.partition);
    const engine::ColumnMapping mapping = column_mapping(scope_, insert, table);
    branch.rows = queries_.translate(insert, mapping);
    if (insert.if_not_exists && scope_.stores.catalog_of(table).partitions().find(table.id, clause.name())) {
      branches_.pop_back();
    } else if (mapping.fixed.size() == table.partition_keys.size()) {
      transaction_.at(table.location).make_folder(table.location, branch.writer.include(clause.name()));
    }
  }

  std::uint64_t commit() override {
    queries_.read_shared();
    std::uint64_t rows = 0;
    for (Branch& branch : branches_) {
      rows += branch.writer.write(std::move(branch.rows));
      if (branch.overwrites) branch.writer.replace_written();
    }
    if (!replaces_) transaction_.lock(targets_);
    transaction_.commit([&] {
      for (Branch& branch : branches_) branch.writer.record(branch.writer.table().id);
    });
    return rows;
  }

 private:
  struct Branch {
    Branch(const WriteScope& scope, Transaction& transaction, const catalog::Table& table, bool overwrite)
        : writer(scope, transaction, table), overwrites(overwrite) {
      if (overwrite) writer.treat_own_formats(TableWriter::OwnFormats::Replaced);
    }

    TableWriter writer;
    bool overwrites;
    engine::Translation rows;
  };

  const WriteScope& scope_;
  InsertQueries& queries_;
  const std::vector<catalog::Table>& targets_;
  Transaction transaction_;
  bool replaces_;
  std::list<Branch> branches_;
};

}  // namespace

std::unique_ptr<TableSink> folder_sink(const WriteScope& scope, InsertQueries& queries,
                                       const std::vector<catalog::Table>& targets) {
  return std::make_unique<FolderSink>(scope, queries, targets);
}

}  // namespace dipper::tables
