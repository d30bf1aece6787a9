#include "tables/view/view.h"

#include "hiveql/parser.h"

namespace dipper::tables {
namespace {

class ViewSource final : public TableSource {
 public:
  explicit ViewSource(const catalog::Table& table) : table_(table) {}

  std::vector<Field> columns() override {
    std::vector<Field> all = fields_of(table_.columns);
    std::ranges::move(fields_of(table_.partition_keys), std::back_inserter(all));
    return all;
  }

  engine::TableMeaning scan(const ReadScope& scope, const engine::Definer* definer) override {
    engine::View view{.query = hiveql::parse_query(table_.query), .database = table_.query_database};
    if (scope.context.instance.access_control() != nullptr) {
      view.definer = std::make_shared<engine::Definer>(table_.definer, table_.checked_tables);
      if (definer != nullptr && definer->viewer) {
        view.definer->viewer = definer->viewer;
        view.definer->role = definer->role;
      }
    }
    for (const catalog::Column& column : table_.columns) {
      view.columns.emplace_back(column.name,
                                table_.query_columns.empty() ? "" : table_.query_columns.at(view.columns.size()));
    }
    return view;
  }

 private:
  const catalog::Table& table_;
};

std::unique_ptr<TableSource> view_source(const CatalogScope& /*scope*/, const catalog::Table& table) {
  return std::make_unique<ViewSource>(table);
}

}  // namespace

const TableKind& view_kind() {
  static const TableKind kKind{.noun = "view", .capabilities = {Capability::Query}, .source = view_source};
  return kKind;
}

}  // namespace dipper::tables
