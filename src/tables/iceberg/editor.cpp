#include "tables/iceberg/editor.h"

#include <fmt/format.h>

#include "iceberg/pruner.h"
#include "tables/changes/erasure.h"
#include "tables/iceberg/hidden_files.h"
#include "tables/iceberg/identity_clause.h"
#include "tables/iceberg/operations.h"
#include "tables/iceberg/schema_editor.h"
#include "tables/iceberg/source.h"
#include "tables/iceberg/writer.h"

namespace dipper::tables {
namespace {

/// Editors that raced would each work out their changes, and all but one would then have to start again.
iceberg::MetadataPtr metadata_in_turn(const ReadScope& scope, Transaction& transaction, const catalog::Table& table) {
  const std::string location = defined_by(table, *metadata_of(scope, table)).location;
  wait_for_lock(scope, fmt::format("another writer of `{}`", table.name),
                [&] { return transaction.at(location).try_lock(location); });
  scope.stores.iceberg_table(table).metadata.reset();
  return metadata_of(scope, table);
}

class IcebergEditor final : public TableEditor {
 public:
  IcebergEditor(const ReadScope& scope, Transaction& transaction, const catalog::Table& table)
      : scope_(scope),
        start_(metadata_in_turn(scope, transaction, table)),
        metadata_(start_),
        table_(defined_by(table, *start_)),
        writer_(scope, table, start_),
        hidden_(scope, table, start_) {}

  [[nodiscard]] const catalog::Table& table() const override { return table_; }

  void set_columns(const std::vector<catalog::Column>& columns) override {
    if (fields_of(columns) == fields_of(table_.columns)) return;
    iceberg::TableUpdate update(start_);
    columns_ = definitions_of(columns);
    redefine(update);
    metadata_ = std::make_shared<const iceberg::TableMetadata>(update.result());
    table_ = defined_by(table_, *metadata_);
    hidden_.use_schema_of(metadata_);
  }

  void set_property(const std::string& key, const std::string& value) override {
    if (find_property(start_->properties, key) != value) properties_[key] = value;
  }

  Rows rows(const TablePart& part) override {
    if (part.role != TablePart::Role::Rows) return hidden_.rows(part);
    return rows_ = iceberg_rows(scope_, table_, metadata_, metadata_->current_snapshot(), metadata_->current_schema_id);
  }

  bool has_files(TablePart::Role role) override { return hidden_.has_files(role); }
  std::optional<Type> sequence_type() override { return hidden_.sequence_type(); }

  [[nodiscard]] std::optional<std::uint64_t> rows_in(const lake::DataFile& file) const override {
    return iceberg::TableScan::task_of(file).entry.file.records;
  }

  void replace(const TablePart& part, const std::vector<lake::DataFile>& files, engine::Translation rows) override {
    has_changes_ = true;
    if (part.role != TablePart::Role::Rows) return hidden_.replace(part, files, std::move(rows), writer_.snapshot());
    for (const lake::DataFile& file : files) writer_.snapshot().remove(iceberg::TableScan::task_of(file).entry.file);
    writer_.write(scope_.executor.job(std::move(rows)), metadata_);
  }

  void use_isolation_of(std::string_view operation) override {
    const std::string key = fmt::format("write.{}.isolation-level", operation);
    is_serializable_ = choice_property(start_->properties, key, {"serializable", "snapshot"}) == 0;
  }

  iceberg::SnapshotUpdate* snapshot() override { return &writer_.snapshot(); }

  void commit() override {
    iceberg::SnapshotUpdate& snapshot = writer_.snapshot();
    if (has_changes_ && is_serializable_ && rows_) {
      const auto pruner = std::make_shared<iceberg::Pruner>(*metadata_, metadata_->schema(),
                                                            iceberg::TableScan::of(*rows_)->asked_for());
      // The pruner does not know a spec that has been added meanwhile.
      snapshot.require_no_new([this, pruner](const iceberg::ContentFile& file) {
        return std::ranges::count(metadata_->specs, file.spec_id, &iceberg::PartitionSpec::id) == 0 ||
               pruner->may_match(file);
      });
    }
    snapshot.on_attempt([this](iceberg::TableUpdate& update) { redefine(update); });
    hidden_.join(snapshot);
    writer_.commit();
    hidden_.remove_replaced();
  }

  void truncate() {
    writer_.snapshot().remove_where([](const iceberg::ContentFile& /*file*/) { return true; });
    writer_.snapshot().on_attempt([](iceberg::TableUpdate& update) {
      if (update.base()->properties.contains(kScdProperty)) update.remove_properties({kScdProperty});
    });
    hidden_.clear();
  }

 private:
  void redefine(iceberg::TableUpdate& update) {
    if (!properties_.empty()) update.set_properties(properties_);
    if (columns_.empty()) return;
    const iceberg::TableMetadata& base = *update.base();
    if (base.current_schema_id != start_->current_schema_id || base.last_column_id != start_->last_column_id) {
      throw writer_.snapshot().conflict("changed its columns");
    }
    SchemaEditor schema(update, table_.name);
    schema.replace(columns_);
    schema.finish();
  }

  const ReadScope& scope_;
  iceberg::MetadataPtr start_;
  /// `start_`, with any new columns.
  iceberg::MetadataPtr metadata_;
  catalog::Table table_;
  IcebergWriter writer_;
  HiddenFiles hidden_;
  Rows rows_;
  /// Empty unless they change.
  std::vector<hiveql::ColumnDefinition> columns_;
  Properties properties_;
  bool has_changes_ = false;
  bool is_serializable_ = true;
};

}  // namespace

std::unique_ptr<TableEditor> iceberg_editor(const ReadScope& scope, Transaction& transaction,
                                            const catalog::Table& table) {
  return std::make_unique<IcebergEditor>(scope, transaction, table);
}

void truncate_iceberg(const WriteScope& scope, const catalog::Table& table, const hiveql::PartitionSpec& partition) {
  Transaction transaction(scope);
  IcebergEditor editor(scope, transaction, table);
  const IdentityClause clause(scope, table, partition);
  const auto is_named = [&](const iceberg::ContentFile& file) {
    const std::optional<bool> holds = clause.holds(file);
    if (holds || file.content != iceberg::ContentFile::Content::Data) return holds == true;
    throw Error(ErrorCode::Unsupported,
                fmt::format("`{}` has files of an earlier partition spec, which may hold rows of several partitions",
                            table.name),
                Hint{"use DELETE with WHERE"}, partition[0].position);
  };
  partition.empty() ? editor.truncate() : editor.snapshot()->remove_where(is_named);
  editor.commit();
}

}  // namespace dipper::tables
