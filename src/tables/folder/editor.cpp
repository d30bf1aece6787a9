// UPDATE, DELETE, MERGE and APPLY CHANGES in tables of files.
#include "tables/changes/editor.h"

#include <array>
#include <list>

#include "engine/files/format.h"
#include "tables/definitions.h"
#include "tables/folder/dimension_events.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/folder/table_writer.h"

namespace dipper::tables {
namespace {

class FolderEditor final : public TableEditor {
 public:
  FolderEditor(const ReadScope& scope, Transaction& transaction, const catalog::Table& table)
      : scope_(scope), transaction_(transaction), table_(table.id == 0 ? table : stored(table)) {}

  [[nodiscard]] const catalog::Table& table() const override { return table_; }

  void set_columns(const std::vector<catalog::Column>& columns) override {
    if (columns == table_.columns) return;
    if (table_.id != 0) transaction_.at(table_.location).redefine(table_.location);
    table_.columns = columns;
    has_new_columns_ = true;
  }

  void set_property(const std::string& key, const std::string& value) override { properties_[key] = value; }

  Rows rows(const TablePart& part) override { return rows_of(scope_, table_of(part)); }

  bool has_files(TablePart::Role role) override {
    return !is_vacant(scope_, table_.location, table_of({role}).location);
  }

  std::optional<Type> sequence_type() override {
    const std::shared_ptr<lake::Snapshot> snapshot = scope_.snapshots.at(table_.location);
    for (const lake::Listing& listing :
         snapshot->list(std::array{events_table(table_).location}, lake::Snapshot::Reach::Data)) {
      if (listing.files.empty()) continue;
      return scope_.executor.connection().stored_type(engine::file_format(table_.serde),
                                                      snapshot->open(listing.files[0]), "__sequence");
    }
    return std::nullopt;
  }

  void replace(const TablePart& part, const std::vector<lake::DataFile>& files, engine::Translation rows) override {
    TableWriter& writer = writers_.emplace_back(scope_, transaction_, table_of(part));
    for (const lake::DataFile& file : files) writer.remove(file);
    writer.write(std::move(rows));
    if (part.role == TablePart::Role::Events) drop_suffixes(writer.table());
  }

  void commit() override {
    transaction_.commit([&] { record(); });
  }

  void record() override {
    if (has_new_columns_ || !properties_.empty()) record_definition();
    for (TableWriter& writer : writers_) writer.record(writer.table().id);
  }

  [[nodiscard]] Written written() const override {
    Written all;
    for (const TableWriter& writer : writers_) all.emplace_back(writer.table(), writer.partitions());
    return all;
  }

 private:
  [[nodiscard]] catalog::Table stored(const catalog::Table& table) const {
    return scope_.names.require_table({table.database, table.name});
  }

  [[nodiscard]] catalog::Table table_of(const TablePart& part) const {
    if (part.role == TablePart::Role::Rows) return table_;
    return part.role == TablePart::Role::Events ? events_table(table_, part.columns)
                                                : erased_table(table_, part.columns);
  }

  /// Renames the files of events that have the format's usual suffix, which other engines would read as the table's
  /// rows.
  void drop_suffixes(const catalog::Table& events) {
    lake::Commit& commit = transaction_.at(events.location);
    const Rows rows = rows_of(scope_, events);
    const std::string suffix = engine::file_format(events.serde).suffix(rows->layout().definition, /*is_hidden=*/false);
    for (const lake::DataFile& each : rows->files(rows->partitions())) {
      if (!each.file.path.ends_with(suffix) || commit.removes(each.file)) continue;
      commit.take(root_of(events), events.location, commit.new_name(""), each.file.path, lake::Commit::Source::Shared);
      commit.remove(root_of(events), events.location, each.file);
    }
  }

  void record_definition() {
    catalog::Table table = table_.id == 0 ? table_ : stored(table_);
    const catalog::Table before = table;
    for (const auto& [key, value] : properties_) table.properties[key] = value;
    if (has_new_columns_) table.columns = table_.columns;
    if (table.properties == before.properties && table.columns == before.columns) return;
    table.id == 0 ? store_new(scope_, table) : store(scope_, table);
  }

  const ReadScope& scope_;
  Transaction& transaction_;
  catalog::Table table_;
  bool has_new_columns_ = false;
  Properties properties_;
  std::list<TableWriter> writers_;
};

}  // namespace

std::unique_ptr<TableEditor> folder_editor(const ReadScope& scope, Transaction& transaction,
                                           const catalog::Table& table) {
  return std::make_unique<FolderEditor>(scope, transaction, table);
}

}  // namespace dipper::tables
