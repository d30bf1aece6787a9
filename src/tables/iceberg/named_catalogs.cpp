#include "tables/iceberg/catalog.h"

namespace dipper::tables {

std::unique_ptr<IcebergCatalog> named_catalog_of(const CatalogScope& /*scope*/, const catalog::Table& table) {
  if (!table.properties.contains(kIcebergCatalogProperty)) return nullptr;
  throw Error(ErrorCode::Unsupported, "iceberg.catalog is not supported");
}

}  // namespace dipper::tables
