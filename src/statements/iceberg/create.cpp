// CREATE TABLE for a new Iceberg table, and for one that exists outside the catalog.
#include <fmt/format.h>

#include <algorithm>

#include "common/config/hadoop_settings.h"
#include "common/finally.h"
#include "common/strings/text.h"
#include "iceberg/files.h"
#include "iceberg/values.h"
#include "settings/files.h"
#include "statements/iceberg/ddl.h"
#include "storage/path.h"
#include "tables/definitions.h"
#include "tables/folder/file_tables.h"
#include "tables/iceberg/definition.h"
#include "tables/iceberg/dropping.h"
#include "tables/iceberg/partitioning.h"
#include "tables/iceberg/schema_editor.h"
#include "tables/iceberg/stored_catalog.h"
#include "tables/policy/detours.h"

namespace dipper::statements {
namespace {

using catalog::Table;
using hiveql::ColumnDefinition;
using hiveql::CreateTable;
using tables::PropertyHome;

/// A new table of the home or a metastore, whose commits nobody else sees until its definition is stored.
class UnlistedTable final : public iceberg::TableOperations {
 public:
  UnlistedTable(storage::Storage& storage, const iceberg::TableUpdate& first)
      : storage_(storage), metadata_(iceberg::write_metadata(storage, first)) {}

  iceberg::MetadataPtr load() override { return metadata_; }
  iceberg::MetadataPtr commit(const iceberg::TableUpdate& update) override {
    return metadata_ = iceberg::write_metadata(storage_, update);
  }
  storage::Storage& storage() override { return storage_; }

  /// Another engine may have begun a table in the same folder, so this removes only what the metadata names.
  void remove_files() {
    std::vector<std::string> locations{metadata_->metadata_location};
    for (const iceberg::EarlierMetadata& file : metadata_->earlier) locations.push_back(file.location);
    std::set<std::string> seen;
    tables::for_each_needed_file(storage_, *metadata_, seen,
                                 [&](const std::string& each) { locations.push_back(each); });
    const std::string root = iceberg::path_of(metadata_->location);
    std::set<std::string, std::greater<>> folders{root, storage::child(root, "data")};
    for (const std::string& location : locations) {
      std::string path = iceberg::path_of(location);
      storage_.remove(path);
      while (storage::is_within(path, root) && path != root) folders.insert(path = storage::parent(path));
    }
    for (const std::string& folder : folders) storage_.remove_if_empty(folder);
  }

 private:
  storage::Storage& storage_;
  iceberg::MetadataPtr metadata_;
};

struct Shape {
  std::vector<ColumnDefinition> columns;
  std::vector<hiveql::PartitionTransform> spec;
  /// The columns of AS SELECT, in the query's order.
  std::vector<std::string> given;
};

/// As in Hive, each key of PARTITIONED BY becomes one of the last columns, and an identity field of the spec.
void add_keys(Shape& shape, const std::vector<ColumnDefinition>& keys, bool has_query) {
  for (ColumnDefinition key : keys) {
    shape.spec.push_back({"identity", 0, {key.name}, key.position});
    const auto column = std::ranges::find(shape.columns, key.name, &ColumnDefinition::name);
    if (!has_query && !key.type.is_void()) {
      shape.columns.push_back(key);
    } else if (has_query && column != shape.columns.end()) {
      if (key.type.is_void()) key.type = column->type;
      shape.columns.erase(column);
      shape.columns.push_back(key);
    }
  }
}

Shape shape_of(const ReadScope& scope, const CreateTable& create, const Table& table) {
  Shape shape{create.columns.empty() ? tables::definitions_of(table.columns) : create.columns};
  const bool has_own_spec = !create.partitioned_by.empty() || !create.partition_spec.empty();
  if (create.query) {
    const std::vector<Field> given = engine::translate(*create.query, scope.binder, scope.dialect).columns;
    shape.columns = tables::definitions_of(given, create.table.position);
    shape.given = names_of(given);
  } else if (create.like) {
    const Table model = scope.names.require_readable(*create.like);
    if (has(model, Capability::Snapshots)) {
      const iceberg::MetadataPtr metadata = tables::metadata_of(scope, model);
      std::ranges::for_each(metadata->schema().fields, iceberg::hive_type);
      shape = {tables::column_definitions(*metadata), tables::spec_transforms(*metadata)};
    }
    add_keys(shape, tables::definitions_of(model.partition_keys), /*has_query=*/false);
    if (has_own_spec) shape.spec.clear();
  }
  add_keys(shape, create.partitioned_by, create.query.has_value());
  std::ranges::copy(create.partition_spec, std::back_inserter(shape.spec));
  if (!shape.columns.empty()) return shape;
  throw Error(ErrorCode::InvalidArgument, "the table has no columns",
              Hint{"list them, write AS SELECT or LIKE, or name an existing table's metadata_location"});
}

iceberg::TableUpdate first_update(const CatalogScope& scope, const Shape& shape, const Table& table) {
  tables::check_format_version(table.properties);
  Properties properties = tables::checked_metadata_properties(scope, table.properties);
  if (!table.comment.empty()) properties["comment"] = table.comment;
  // Without this, a commit from Spark would take Hive's storage handler off the table.
  if (scope.stores.has_metastore()) properties.emplace("engine.hive.enabled", "true");
  const iceberg::Schema schema = tables::new_schema(shape.columns);
  return {table.location.empty() ? "" : iceberg::location_of(table.location), schema,
          tables::spec_fields(shape.spec, schema, {}), properties};
}

void keep_definition_properties(Table& table) {
  std::erase_if(table.properties,
                [](const auto& entry) { return tables::home_of_property(entry.first) != PropertyHome::Definition; });
}

/// As in Hive, the table is EXTERNAL, and owns its files unless the statement says EXTERNAL too.
void decide_ownership(const CatalogScope& scope, const CreateTable& create, Table& table) {
  if (!create.external || scope.settings.get(settings::kExternalTablePurgeDefault)) {
    table.properties.emplace(tables::kPurgeProperty, "true");
  }
}

/// Inserts the rows of AS SELECT into a table that no catalog has yet.
void fill(const WriteScope& scope, const CreateTable& create, const Shape& shape, const Table& table,
          std::shared_ptr<iceberg::TableOperations> operations) {
  if (!create.query) return;
  execution::OpenIcebergTable& open = scope.stores.iceberg_table(table);
  open = {std::move(operations)};
  const Finally forget([&] { open = {}; });
  const hiveql::Insert insert{.table = create.table, .columns = shape.given, .query = *create.query};
  tables::InsertQueries queries(scope, {&insert, 1});
  const std::vector targets{tables::with_metadata(scope, table)};
  const std::unique_ptr<tables::TableSink> sink = tables::iceberg_sink(scope, queries, targets);
  sink->add(insert, targets[0]);
  scope.writes.rows = sink->commit();
}

bool has_entries(const CatalogScope& scope, const std::string& folder) {
  return std::ranges::any_of(scope.stores.storage().list(folder),
                             [](const storage::Entry& entry) { return entry.name != lake::kWorkFolder; });
}

/// An Iceberg table stays in its folder when it is renamed, and must return there from the trash.
std::string free_default_folder(const CatalogScope& scope, const std::string& usual) {
  constexpr std::size_t kSuffixLength = 8;
  const auto was_there = [&](const catalog::TrashEntry& entry) { return entry.table.location == usual; };
  const bool is_taken = usual.ends_with(".db") || !scope.catalog.tables().located_at(usual).empty() ||
                        std::ranges::any_of(scope.catalog.trash().list(INT64_MAX), was_there) ||
                        has_entries(scope, usual);
  return is_taken ? fmt::format("{}-{}", usual, iceberg::random_uuid().substr(0, kSuffixLength)) : usual;
}

void check_place(const CatalogScope& scope, const CreateTable& create, Table table) {
  table.external = !create.location.empty() && !tables::owns_files(table);
  tables::OtherTables(scope, {}).check_placing(table, table.location);
}

void check_chosen_folder(const CatalogScope& scope, const Table& table) {
  if (tables::owns_files(table) && has_entries(scope, table.location)) {
    throw Error(ErrorCode::AlreadyExists,
                fmt::format("the folder {} already holds files, which DROP TABLE would delete",
                            iceberg::printable_location(table.location)),
                Hint{"give the table another LOCATION, or make it EXTERNAL without external.table.purge"});
  }
  const std::string other = tables::find_folder_metadata(scope.stores.storage(), table.location).newest;
  if (other.empty()) return;
  scope.context.notice(
      fmt::format("`{}` starts empty; for the rows of the table that was in its folder, define it with "
                  "TBLPROPERTIES ('metadata_location'='{}')",
                  table.name, iceberg::printable_location(other)));
}

/// A metastore may have taken the table even though the statement failed.
void clear_away(const CatalogScope& scope, const Table& table, UnlistedTable& files) {
  try {
    const std::optional<Table> stored = scope.catalog.tables().find(table.database, table.name);
    if (!stored || text_setting(stored->properties, "uuid") != files.load()->uuid) files.remove_files();
  } catch (const Error& error) {
    scope.context.notice(
        fmt::format("files stay in {}: {}", iceberg::printable_location(table.location), error.what()));
  }
}

void create_stored(const WriteScope& scope, const CreateTable& create, Table table) {
  if (create.location.empty()) table.location = default_folder(scope, table);
  tables::Transaction transaction(scope);
  transaction.lock({tables::folder_lock_of(table)});
  if (scope.catalog.tables().find(table.database, table.name)) throw tables::changed_meanwhile(table);
  if (create.location.empty()) table.location = free_default_folder(scope, table.location);
  check_folder(scope, table.location);
  decide_ownership(scope, create, table);
  check_place(scope, create, table);
  if (!create.location.empty()) check_chosen_folder(scope, table);

  const Shape shape = shape_of(scope, create, table);
  const auto files = std::make_shared<UnlistedTable>(scope.stores.storage(), first_update(scope, shape, table));
  keep_definition_properties(table);
  try {
    fill(scope, create, shape, table, files);
    transaction.commit([&] {
      check_place(scope, create, table);
      store_new(scope, tables::defined_by(table, *files->load()));
    });
  } catch (const Error&) {
    clear_away(scope, table, *files);
    throw;
  }
}

/// The statement may repeat the table's columns, as Hive's SHOW CREATE TABLE does.
void check_against(const CatalogScope& scope, const CreateTable& create, const Table& given, const Table& found) {
  if (create.query || create.like) {
    throw Error(ErrorCode::InvalidArgument, "the Iceberg table exists already, so it takes no AS SELECT or LIKE");
  }
  std::vector<std::string> declared = names_of(tables::fields_of(given.columns));
  for (const ColumnDefinition& key : create.partitioned_by) {
    if (!key.type.is_void()) declared.push_back(key.name);
  }
  const std::vector<std::string> names = names_of(tables::fields_of(found.columns));
  if (!declared.empty() && declared != names) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("the existing Iceberg table has other columns: {}", join(names, ", ")),
                Hint{"leave the columns out"}, create.table.position);
  }
  for (const auto& [key, value] : given.properties) {
    if (tables::home_of_property(key) != PropertyHome::Metadata || find_property(found.properties, key) == value) {
      continue;
    }
    scope.context.notice(
        fmt::format("the existing table keeps its own properties: set {} with ALTER TABLE", excerpt(key)));
  }
}

/// Unless the definition is what points at the metadata, it keeps no copy of the properties, which would go stale.
void store_existing(const CatalogScope& scope, const CreateTable& create, const Table& given,
                    const iceberg::TableMetadata& metadata, bool is_pointed_at) {
  Table table = given;
  keep_definition_properties(table);
  Table found = tables::defined_by(table, metadata);
  check_against(scope, create, given, found);
  if (!is_pointed_at) found.properties = table.properties;
  // A copy of a table's folder still names the files of the original.
  if (!create.location.empty() && found.location != given.location) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("the Iceberg table's metadata says that its files are in {}, not in its LOCATION",
                            iceberg::printable_location(metadata.location)),
                Hint{"Iceberg records full paths, so a table cannot be moved or copied file by file"});
  }
  check_definition(scope, found);
  scope.stores.transact([&] { store_new(scope, found); });
}

void create_in_named_catalog(const WriteScope& scope, const CreateTable& create, Table table,
                             tables::IcebergCatalog& other) {
  const bool is_linked = !tables::is_in_namespace(scope, table);
  if (is_linked) scope.access.require_admin("linking a table to another catalog");
  if (const auto location = find_property(table.properties, catalog::kMetadataLocation)) {
    scope.access.require_admin(catalog::kMetadataLocation);
    other.adopt(table, *location);
  } else if (is_linked && other.contains(table)) {
    return store_existing(scope, create, table, *other.open(table)->load(), /*is_pointed_at=*/false);
  } else {
    // The folder is not looked at, since the keys to it may come only from the catalog.
    if (!table.location.empty()) tables::refuse_detour(scope, table.location);
    const Shape shape = shape_of(scope, create, table);
    const std::shared_ptr<iceberg::TableOperations> staged =
        other.stage(table, first_update(scope, shape, table), create.query.has_value());
    const iceberg::MetadataPtr empty = staged->load();
    fill(scope, create, shape, table, staged);
    if (!staged->load()->current_snapshot()) staged->commit(iceberg::TableUpdate(empty));
    decide_ownership(scope, create, table);
  }
  keep_definition_properties(table);
  Table stored = tables::defined_by(table, *other.open(table)->load());
  stored.properties = table.properties;
  scope.stores.transact([&] { is_linked ? store_new(scope, stored) : scope.names.put_table(stored); });
}

}  // namespace

void create_iceberg_table(const WriteScope& scope, const CreateTable& create, Table table) {
  table.partition_keys.clear();
  if (!create.location.empty()) table.location = scope.stores.locate(create.location);
  if (const auto other = tables::other_catalog_of(scope, table)) {
    return create_in_named_catalog(scope, create, std::move(table), *other);
  }
  storage::Storage& storage = scope.stores.storage();
  // Metadata can name any file, so the right to name one folder is not enough.
  const auto read = [&](const std::function<std::string()>& locate) {
    scope.access.require_admin("a table over existing Iceberg metadata");
    return iceberg::read_metadata(storage, locate());
  };
  if (const auto file = find_property(table.properties, catalog::kMetadataLocation);
      file && !tables::is_location_based(table)) {
    const iceberg::MetadataPtr metadata = read([&] { return iceberg::location_of(scope.stores.locate(*file)); });
    return store_existing(scope, create, table, *metadata, /*is_pointed_at=*/true);
  }
  if (tables::is_location_based(table) && create.location.empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("a {} needs a LOCATION", tables::kLocationBased));
  }
  if (!create.location.empty()) check_folder(scope, table.location);
  const bool has_columns = !table.columns.empty() || create.query;
  if (create.location.empty() || (has_columns && !tables::is_location_based(table) &&
                                  !tables::find_folder_metadata(storage, table.location).is_numbered)) {
    return create_stored(scope, create, std::move(table));
  }
  const iceberg::MetadataPtr metadata = read([&] { return tables::current_metadata_in(storage, table.location); });
  table.properties[tables::kIcebergCatalogProperty] = tables::kLocationBased;
  store_existing(scope, create, table, *metadata, /*is_pointed_at=*/false);
}

}  // namespace dipper::statements
