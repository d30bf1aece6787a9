// SELECT and EXPLAIN.
#include "settings/queries.h"

#include "engine/translation.h"
#include "statements/statements.h"

namespace dipper::statements {

Result run(const ReadScope& scope, const hiveql::Query& query) {
  return scope.settings.get(settings::kFollow) ? follow(scope, query) : answer(scope, query);
}

Result answer(const ReadScope& scope, const hiveql::Query& query) {
  engine::Translation translation = engine::translate(query, scope.binder, scope.dialect);
  Result result{translation.columns, translation.headings};
  result.rows = scope.executor.run(std::move(translation));
  return result;
}

Result run(const ReadScope& scope, const hiveql::Explain& explain) {
  engine::Translation translation = engine::translate(explain.query, scope.binder, scope.dialect);
  // Even a plan's shape follows from the least and greatest values in files.
  if (scope.policies.restrictions() > 0) {
    return execution::document_result("Explain",
                                      {"The plan is withheld, since you may not see all that the query reads."});
  }
  return execution::document_result("Explain",
                                    scope.executor.connection().explain(scope.executor.job(std::move(translation))));
}

Result divide_statement(const ReadScope& scope, const hiveql::Statement& statement, std::size_t slots) {
  const auto* query = std::get_if<hiveql::Query>(&statement);
  if (query == nullptr) throw engine::cannot_divide();
  engine::Stage stage = scope.executor.divide(engine::translate(*query, scope.binder, scope.dialect), slots);
  std::vector<std::vector<Value>> rows;
  const auto add = [&](const char* kind, std::string& bytes) {
    rows.push_back({Value::of_text(kind), Value::of_text(std::move(bytes))});
  };
  add(stage.has_secret ? "secret fragment" : "fragment", stage.fragment);
  for (std::string& batch : stage.broadcast) add("batch", batch);
  for (std::string& split : stage.splits) add("split", split);
  return execution::values_result({{"kind", Kind::String}, {"bytes", Kind::Binary}}, std::move(rows));
}

}  // namespace dipper::statements
