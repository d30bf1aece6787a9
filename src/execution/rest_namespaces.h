#pragma once

#include <memory>
#include <string>

#include "catalog/home.h"

namespace dipper::iceberg::rest {
class Catalog;
class Catalogs;
}  // namespace dipper::iceberg::rest

namespace dipper::execution {

/// A namespace of a REST catalog, which SQL names as the database `<catalog>.<namespace>`.
struct RestNamespace {
  /// Null if the database is no such namespace.
  iceberg::rest::Catalog* catalog = nullptr;
  std::string space;
};

/// The namespace that a database's name stands for. It need not exist. Contacts nothing.
RestNamespace rest_namespace(iceberg::rest::Catalogs& catalogs, const std::string& database);

/// `stored`, with the namespaces and tables of the REST catalogs too, though its list of databases leaves them out.
/// Adding or removing such a database changes the REST catalog. Putting or removing such a table changes only the row
/// that its grants and masks refer to. The arguments must outlive the result.
std::unique_ptr<catalog::Catalog> with_rest_namespaces(catalog::Catalog& stored, catalog::Home& home,
                                                       iceberg::rest::Catalogs& catalogs);

}  // namespace dipper::execution
