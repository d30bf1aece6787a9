// A query's rows as one Parquet file, for a client to download.
#include <numeric>

#include "engine/translation.h"
#include "session/statements/statements.h"

namespace dipper::session {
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

Result write_parquet(State& state, const hiveql::Statement& statement, Spool& file) {
  const auto* query = std::get_if<hiveql::Query>(&statement);
  if (query == nullptr) {
    throw Error(ErrorCode::Unsupported, "only a query's rows can be given as Parquet", Hint{"ask for CSV or JSON"});
  }
  state.begin_statement();
  const lake::Layout layout({.name = "the result",
                             .columns = distinct_fields(engine::translate(*query, state, state.dialect).columns),
                             .serde = std::string(lake::kParquetSerde),
                             .properties = {{"dipper.file.bytes", std::to_string(INT64_MAX)}}});
  engine::ColumnMapping mapping{layout.columns};
  mapping.given.resize(layout.columns.size());
  std::iota(mapping.given.begin(), mapping.given.end(), 0);
  const engine::FileTarget target{.layout = layout,
                                  .admit = [](const std::string& /*partition*/) {},
                                  .create = [&](const std::string&) { return std::make_unique<SpoolWriter>(file); },
                                  .needs_file = true};
  state.rows_written =
      state.connection->write(state.job(engine::translate_insert(*query, mapping, state, state.dialect)), target);
  return {};
}

}  // namespace dipper::session
