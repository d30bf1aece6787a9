// Tables whose rows are the files in their folders, as in Hive.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "engine/files/format.h"
#include "metastore/definitions.h"
#include "settings/files.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/folder/formats.h"

namespace dipper::tables {
namespace {

using catalog::Table;

class FolderSource final : public TableSource {
 public:
  FolderSource(const CatalogScope& scope, const Table& table) : scope_(scope), table_(table) {}

  std::vector<Field> columns() override {
    return table_.unreadable.empty() ? layout_of(scope_, table_)->all_columns()
                                     : fields_of(metastore::columns_and_keys(table_));
  }

  std::vector<Field> all_columns() override {
    std::vector<Field> all = columns();
    all.push_back({"input__file__name", Kind::String});
    return all;
  }

  bool take_snapshot(const ReadScope& scope) override {
    return !scope.snapshots.is_taken(table_.location) && scope.snapshots.at(table_.location) != nullptr;
  }

  engine::TableMeaning scan(const ReadScope& scope, const engine::Definer* /*definer*/) override {
    return scan_all_formats(scope, table_);
  }

 private:
  const CatalogScope& scope_;
  const Table& table_;
};

std::unique_ptr<TableSource> folder_source(const CatalogScope& scope, const Table& table) {
  return std::make_unique<FolderSource>(scope, table);
}

hiveql::FileFormat format_of(const CatalogScope& scope, const hiveql::CreateTable& create) {
  hiveql::FileFormat format = create.format;
  if (!format.stored_as.empty()) return format;
  const std::string for_managed = create.external ? "none" : lower(scope.settings.get(settings::kManagedFileFormat));
  // ROW FORMAT describes text, whatever the default.
  if (format.delimited || !format.serde.empty()) return format;
  format.stored_as = for_managed == "none" ? lower(scope.settings.get(settings::kDefaultFileFormat)) : for_managed;
  return format;
}

void define_folder(const CatalogScope& scope, const hiveql::CreateTable& create, Table& table) {
  const bool has_location = !create.location.empty();
  table.external = create.external;
  choose_format(scope, format_of(scope, create), has_location, table);
  if (table.external && scope.settings.get(settings::kExternalTablePurgeDefault)) {
    table.properties.emplace("external.table.purge", "true");
  }
  table.location = table.temporary ? scope.stores.temporary_tables().new_table_folder() : default_folder(scope, table);
  if (has_location) table.location = scope.stores.locate(create.location);
  metastore::erase_statistics(table.properties);
}

void check_folder_table(const CatalogScope& scope, Table& table) {
  if (table.serde == lake::kAvroSerde && (has_avro_schema(table) || !table.columns.empty())) {
    table.columns = avro_columns(scope, table);
  }
  if (table.columns.empty()) {
    throw Error(ErrorCode::InvalidArgument, "the table has no columns",
                Hint{"list at least one that is no partition key, or write AS SELECT or LIKE"});
  }
  const std::shared_ptr<const lake::Layout> layout = layout_of(scope, table);
  for (const Field& column : layout->columns) {
    if (std::ranges::count(table.partition_keys, column.name, &catalog::Column::name) > 0) {
      throw Error(ErrorCode::AlreadyExists, fmt::format("`{}` is both a column and a partition key", column.name),
                  Hint{"list it only under PARTITIONED BY"});
    }
    if (column.type.contains(Kind::Void) && !has_avro_schema(table)) {
      throw Error(ErrorCode::WrongType, fmt::format("the column `{}` has no type", column.name),
                  Hint{"give it one with CAST"});
    }
  }
  table.external = boolean_property(table.properties, "EXTERNAL", table.external);
  table.properties.erase("EXTERNAL");
  owns_files(table);
}

}  // namespace

std::shared_ptr<const lake::Layout> layout_of(const CatalogScope& scope, const Table& table) {
  refuse_unreadable(table);
  Properties properties = effective_properties(scope, table);
  properties[lake::kInputFormatKey] = table.input_format;
  if (table.serde == lake::kAvroSerde) fetch_avro_schema(scope, properties);
  return engine::layout_of({display_name(scope, table), fields_of(table.columns), fields_of(table.partition_keys),
                            table.serde, std::move(properties)});
}

const TableKind& folder_kind() {
  static const TableKind kKind{.noun = "table of files",
                               .capabilities = {Capability::Folders},
                               .source = folder_source,
                               .sink = folder_sink,
                               .define = define_folder,
                               .check = check_folder_table,
                               .editor = folder_editor};
  return kKind;
}

}  // namespace dipper::tables
