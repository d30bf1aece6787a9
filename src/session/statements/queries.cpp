// SELECT and EXPLAIN.
#include "engine/translation.h"
#include "session/statements/statements.h"

namespace dipper::session {

Result run(State& state, const hiveql::Query& query) {
  return state.settings.is_on("dipper.follow") ? follow(state, query) : answer(state, query);
}

Result answer(State& state, const hiveql::Query& query) {
  engine::Translation translation = engine::translate(query, state, state.dialect);
  Result result{translation.columns, translation.headings};
  result.rows = state.connection->run(state.job(std::move(translation)));
  return result;
}

Result run(State& state, const hiveql::Explain& explain) {
  engine::Translation translation = engine::translate(explain.query, state, state.dialect);
  // Even a plan's shape follows from the least and greatest values in files.
  if (state.access.restrictions() > 0) {
    return document_result("Explain", {"The plan is withheld, since you may not see all that the query reads."});
  }
  return document_result("Explain", state.connection->explain(state.job(std::move(translation))));
}

}  // namespace dipper::session
