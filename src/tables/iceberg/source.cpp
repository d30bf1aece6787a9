#include "tables/iceberg/definition.h"

namespace dipper::tables {
namespace {

class IcebergSource final : public TableSource {
 public:
  IcebergSource(const CatalogScope& scope, const catalog::Table& table) : scope_(scope), table_(table) {}

  std::vector<Field> columns() override { return fields_of(with_metadata(scope_, table_).columns); }
  engine::TableMeaning scan(const ReadScope& /*scope*/, const engine::Definer* /*definer*/) override {
    throw Error(ErrorCode::Unsupported, "an Iceberg table cannot be read");
  }

 private:
  const CatalogScope& scope_;
  const catalog::Table& table_;
};

}  // namespace

std::unique_ptr<TableSource> iceberg_source(const CatalogScope& scope, const catalog::Table& table) {
  return std::make_unique<IcebergSource>(scope, table);
}

}  // namespace dipper::tables
