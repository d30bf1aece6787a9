// A query's rows as one Parquet file, for a client to download.
#include <numeric>

#include "engine/files/format.h"
#include "engine/translation.h"
#include "settings/files.h"
#include "settings/queries.h"
#include "statements/statements.h"

namespace dipper::statements {
namespace {

class SpoolWriter final : public storage::Writer {
 public:
  explicit SpoolWriter(Spool& spool) : spool_(spool) {}

  void append(std::string_view bytes) override { spool_.append(bytes); }
  void finish() override {}

 private:
  Spool& spool_;
};

}  // namespace

Result write_parquet(const WriteScope& scope, const hiveql::Statement& statement, Spool& file) {
  const auto* query = std::get_if<hiveql::Query>(&statement);
  if (query == nullptr) {
    throw Error(ErrorCode::Unsupported, "only a query's rows can be given as Parquet", Hint{"ask for CSV or JSON"});
  }
  if (scope.settings.get(settings::kFollow)) {
    throw Error(ErrorCode::Unsupported, "a followed query never ends, so it cannot be a Parquet file",
                Hint{"ask for Arrow, CSV or JSON lines"});
  }
  const auto owner = engine::layout_of(
      {.name = "the result",
       .columns = tables::distinct_fields(engine::translate(*query, scope.binder, scope.dialect).columns),
       .serde = std::string(lake::kParquetSerde),
       .properties = {{settings::kFileBytes.key, std::to_string(INT64_MAX)}}});
  const lake::Layout& layout = *owner;
  engine::ColumnMapping mapping{layout.columns};
  mapping.given.resize(layout.columns.size());
  std::iota(mapping.given.begin(), mapping.given.end(), 0);
  const engine::FileTarget target{.layout = layout,
                                  .admit = [](const std::string& /*partition*/) {},
                                  .create = [&](const std::string&) { return std::make_unique<SpoolWriter>(file); },
                                  .needs_file = true};
  scope.writes.rows = scope.executor.connection().write(
      scope.executor.job(engine::translate_insert(*query, mapping, scope.binder, scope.dialect)), target);
  return {};
}

}  // namespace dipper::statements
