#pragma once

#include <memory>

#include "iceberg/table_operations.h"
#include "tables/kind.h"

namespace dipper::tables {

/// The property by which a stored definition names the catalog that holds its table, as in Hive.
inline constexpr const char* kIcebergCatalogProperty = "iceberg.catalog";

/// A catalog that holds Iceberg tables' metadata in place of the home or the metastore, such as a REST catalog. It
/// takes two sorts of definition: one whose `database` is `<catalog>.<namespace>`, and a stored one with the property
/// `iceberg.catalog`. Calls throw Error.
class IcebergCatalog {
 public:
  virtual ~IcebergCatalog() = default;

  /// Asks nothing yet. The result may outlive this object, but not the scope.
  virtual std::shared_ptr<iceberg::TableOperations> open(const catalog::Table& table) = 0;
  virtual bool contains(const catalog::Table& table) = 0;
  /// The table that `first` describes, which exists once the result's first `commit` returns. That update may be empty.
  /// Only `has_rows` hides the table until then, which some catalogs cannot do. The catalog chooses the location if
  /// `first` has none. Throws AlreadyExists.
  virtual std::shared_ptr<iceberg::TableOperations> stage(const catalog::Table& table,
                                                          const iceberg::TableUpdate& first, bool has_rows) = 0;
  /// Makes the table's entry point at a metadata file that exists. Throws AlreadyExists.
  virtual void adopt(const catalog::Table& table, const std::string& metadata_location) = 0;
  /// With `purges`, asks the catalog to delete the table's files too.
  virtual void drop(const catalog::Table& table, bool purges) = 0;
  /// Throws Unsupported if `to` is in another catalog.
  virtual void rename(const catalog::Table& from, const catalog::Table& to) = 0;
};

/// The catalog that the table's name or its property `iceberg.catalog` names. Null if the home or the metastore holds
/// the table. Only the name and the properties are looked at, so the table need not exist.
std::unique_ptr<IcebergCatalog> named_catalog_of(const CatalogScope& scope, const catalog::Table& table);

}  // namespace dipper::tables
