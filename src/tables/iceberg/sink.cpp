// INSERT into Iceberg tables.
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "iceberg/table_scan.h"
#include "iceberg/values.h"
#include "tables/iceberg/identity_clause.h"
#include "tables/iceberg/operations.h"
#include "tables/iceberg/writer.h"

namespace dipper::tables {
namespace {

class IcebergSink final : public TableSink {
 public:
  IcebergSink(const WriteScope& scope, InsertQueries& queries, const catalog::Table& table)
      : scope_(scope), queries_(queries), table_(table), metadata_(metadata_of(scope, table)), writer_(scope, table) {}

  void add(const hiveql::Insert& insert, catalog::Table table) override {
    if (table.database != table_.database || table.name != table_.name) {
      throw Error(ErrorCode::Unsupported, "one statement cannot write to two Iceberg tables, because they commit apart",
                  Hint{"write one statement for each table"}, insert.table.position);
    }
    if (insert.if_not_exists) {
      throw Error(ErrorCode::Unsupported, "an Iceberg table registers no partitions, so IF NOT EXISTS does not apply",
                  Hint{"leave it out, or test for rows with WHERE NOT EXISTS"}, insert.table.position);
    }
    branches_.push_back({queries_.translate(insert, iceberg_column_mapping(scope_, insert, table_)), insert.overwrite});
    if (!insert.overwrite) return;
    check_overwrite(insert.table.position);
    if (auto named = IdentityClause(scope_, table_, insert.partition).partition()) replaced_.insert(std::move(*named));
    // The files that a query of the table itself replaces must be those that it has read.
    if (queries_.inserts().size() > 1 || reads_table(branches_.back().rows)) writer_.snapshot().require_same_rows();
  }

  std::uint64_t commit() override {
    queries_.read_shared();
    iceberg::SnapshotUpdate& snapshot = writer_.snapshot();
    std::uint64_t rows = 0;
    for (Branch& branch : branches_) {
      const std::size_t earlier = snapshot.added().size();
      rows += writer_.write(std::move(branch.rows));
      if (!branch.overwrites) continue;
      for (const iceberg::ManifestEntry& entry : snapshot.added().subspan(earlier)) {
        replaced_.insert(entry.file.partition);
      }
    }
    if (!replaced_.empty()) {
      snapshot.remove_where([this, is_whole = metadata_->spec().is_unpartitioned()](const iceberg::ContentFile& file) {
        return is_whole || (file.spec_id == metadata_->default_spec_id && replaced_.contains(file.partition));
      });
    }
    writer_.commit();
    return rows;
  }

 private:
  struct Branch {
    engine::Translation rows;
    bool overwrites;
  };

  [[nodiscard]] bool reads_table(const engine::Translation& query) const {
    return std::ranges::any_of(query.files, [&](const std::shared_ptr<const lake::Table>& rows) {
      const iceberg::TableScan* scan = iceberg::TableScan::of(*rows);
      return scan != nullptr && scan->table().uuid == metadata_->uuid;
    });
  }

  /// As Hive does, refuses to replace partitions whose rows a user could not tell.
  void check_overwrite(Position position) const {
    const iceberg::PartitionSpec& spec = metadata_->spec();
    const iceberg::SnapshotPtr current = metadata_->current_snapshot();
    if (!current || spec.is_unpartitioned()) return;
    const bool has_buckets = std::ranges::any_of(spec.fields, [](const iceberg::PartitionField& field) {
      return field.transform.kind == iceberg::Transform::Kind::Bucket;
    });
    for (const iceberg::Manifest& manifest :
         read_manifest_list(operations_of(scope_, table_).storage(), *metadata_, *current)) {
      if (manifest.holds_deletes || !manifest.may_have_live_files()) continue;
      if (has_buckets) {
        throw Error(
            ErrorCode::Unsupported,
            fmt::format("`{}` is partitioned by bucket, so INSERT OVERWRITE would replace an arbitrary share of "
                        "its rows",
                        table_.name),
            Hint{"use MERGE, or DELETE or TRUNCATE and then INSERT INTO"}, position);
      }
      if (manifest.spec_id == spec.id) continue;
      throw Error(ErrorCode::Unsupported,
                  fmt::format("`{}` has files of an earlier partition spec, whose rows INSERT OVERWRITE would leave",
                              table_.name),
                  Hint{"rewrite them first with OPTIMIZE TABLE ... REWRITE DATA, or use DELETE and INSERT INTO"},
                  position);
    }
  }

  const WriteScope& scope_;
  InsertQueries& queries_;
  catalog::Table table_;
  iceberg::MetadataPtr metadata_;
  IcebergWriter writer_;
  std::vector<Branch> branches_;
  std::set<iceberg::PartitionValues> replaced_;
};

}  // namespace

std::unique_ptr<TableSink> iceberg_sink(const WriteScope& scope, InsertQueries& queries,
                                        const std::vector<catalog::Table>& targets) {
  return std::make_unique<IcebergSink>(scope, queries, targets.at(0));
}

engine::ColumnMapping iceberg_column_mapping(const ReadScope& scope, const hiveql::Insert& insert,
                                             const catalog::Table& table) {
  const iceberg::MetadataPtr metadata = metadata_of(scope, table);
  engine::ColumnMapping mapping{.columns = hive_columns(metadata->schema()),
                                .fixed = IdentityClause(scope, table, insert.partition).fixed()};
  mapping.given = listed_columns(insert, mapping.columns, mapping.columns.size());
  const auto is_given = [&](std::size_t column) { return std::ranges::count(mapping.given, column) > 0; };
  if (insert.columns.empty()) {
    std::erase_if(mapping.given, [&](std::size_t column) { return mapping.fixed.contains(column); });
  }
  for (const hiveql::PartitionTerm& term : insert.partition) {
    const std::size_t column = std::ranges::find(mapping.columns, term.key, &Field::name) - mapping.columns.begin();
    if (!term.value && !is_given(column)) mapping.given.push_back(column);
    if (!term.value || !is_given(column)) continue;
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("the key `{}` has a value, so it cannot be listed too", term.key), term.position);
  }
  if (mapping.given.empty()) {
    throw Error(ErrorCode::InvalidArgument, "the PARTITION clause leaves no column for the query",
                Hint{"leave the clause out, and select the values"}, insert.table.position);
  }
  for (std::size_t column = 0; column < mapping.columns.size(); ++column) {
    if (!is_given(column)) mapping.fixed.emplace(column, iceberg::write_default(metadata->schema().fields[column]));
  }
  return mapping;
}

}  // namespace dipper::tables
