// Leads from a table's definition to the REST catalog that holds the table.
#include <fmt/format.h>

#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "execution/rest_namespaces.h"
#include "execution/rest_table_ids.h"
#include "iceberg/rest/catalog.h"
#include "tables/iceberg/catalog.h"

namespace dipper::tables {
namespace {

namespace rest = iceberg::rest;

/// A table that is looked up when it is first used.
class DeferredTable final : public iceberg::TableOperations {
 public:
  /// `uuid` is that of the table for which the statement's rights were checked, or empty.
  DeferredTable(rest::Catalog& catalog, rest::TableId id, std::string uuid)
      : catalog_(catalog), id_(std::move(id)), uuid_(std::move(uuid)) {}

  iceberg::MetadataPtr load() override { return table().load(); }
  iceberg::MetadataPtr commit(const iceberg::TableUpdate& update) override { return table().commit(update); }
  storage::Storage& storage() override { return table().storage(); }

 private:
  rest::Table& table() {
    if (table_) return *table_;
    const std::shared_ptr<rest::Table> found = catalog_.find_table(id_);
    if (found && (uuid_.empty() || found->latest()->uuid == uuid_)) return *(table_ = found);
    throw Error(ErrorCode::UnknownTable,
                fmt::format("the catalog `{}` no longer has the table `{}.{}`", catalog_.name(), id_.space, id_.name));
  }

  rest::Catalog& catalog_;
  rest::TableId id_;
  std::string uuid_;
  std::shared_ptr<rest::Table> table_;
};

class NamedRestCatalog final : public IcebergCatalog {
 public:
  NamedRestCatalog(rest::Catalogs& catalogs, rest::Catalog& catalog) : catalogs_(catalogs), catalog_(catalog) {}

  std::shared_ptr<iceberg::TableOperations> open(const catalog::Table& table) override {
    const std::string uuid = owner_of(table) != nullptr ? text_setting(table.properties, execution::kUuidProperty) : "";
    return std::make_shared<DeferredTable>(catalog_, id_of(table), uuid);
  }

  bool contains(const catalog::Table& table) override { return catalog_.find_table(id_of(table)) != nullptr; }

  std::shared_ptr<iceberg::TableOperations> stage(const catalog::Table& table, const iceberg::TableUpdate& first,
                                                  bool has_rows) override {
    return catalog_.create_table(id_of(table), first.result(), /*is_staged=*/has_rows);
  }

  void adopt(const catalog::Table& table, const std::string& metadata_location) override {
    catalog_.register_table(id_of(table), metadata_location);
  }

  void drop(const catalog::Table& table, bool purges) override { catalog_.drop_table(id_of(table), purges); }

  void rename(const catalog::Table& from, const catalog::Table& to) override {
    if (owner_of(from) != owner_of(to)) {
      throw Error(ErrorCode::Unsupported, "a table cannot be renamed into or out of a REST catalog",
                  Hint{"give the new name in full, as catalog.namespace.table; or copy it with CREATE TABLE ... AS"});
    }
    if (id_of(from) != id_of(to)) catalog_.rename_table(id_of(from), id_of(to));
  }

 private:
  /// The catalog in the table's name. Null for a stored definition.
  rest::Catalog* owner_of(const catalog::Table& table) {
    return execution::rest_namespace(catalogs_, table.database).catalog;
  }

  /// As in Hive, a stored definition's property `name` is the table's name in the catalog.
  rest::TableId id_of(const catalog::Table& table) {
    const execution::RestNamespace space = execution::rest_namespace(catalogs_, table.database);
    if (space.catalog != nullptr) return {space.space, table.name};
    const std::string name = text_setting(table.properties, "name", table.name);
    const std::size_t dot = name.rfind('.');
    return {dot == std::string::npos ? table.database : name.substr(0, dot), name.substr(dot + 1)};
  }

  rest::Catalogs& catalogs_;
  rest::Catalog& catalog_;
};

}  // namespace

std::unique_ptr<IcebergCatalog> named_catalog_of(const CatalogScope& scope, const catalog::Table& table) {
  rest::Catalogs& catalogs = scope.stores.rest_catalogs();
  rest::Catalog* catalog = table.temporary ? nullptr : execution::rest_namespace(catalogs, table.database).catalog;
  const std::string name = lower(text_setting(table.properties, kIcebergCatalogProperty));
  if (catalog == nullptr && name.empty()) return nullptr;
  if (catalog == nullptr) catalog = catalogs.find(name);
  if (catalog != nullptr) return std::make_unique<NamedRestCatalog>(catalogs, *catalog);
  throw Error(ErrorCode::UnknownName, fmt::format("there is no REST catalog {}", excerpt(name)),
              Hint{fmt::format("set {0}{1}.type to rest, and {0}{1}.uri", rest::kSettingPrefix, name)});
}

}  // namespace dipper::tables
