#include "session/browser.h"

#include "session/dispatch.h"
#include "statements/statements.h"

namespace dipper::session {

Browser::Browser(StatementState& state) : statements::Metadata(state.scope), state_(state) {}

Result Browser::topics() const { return statements::show_topics(state_.scope, std::nullopt); }
Result Browser::pipes() const { return statements::show_all_pipes(state_.scope); }
Result Browser::indexes() const { return statements::show_all_indexes(state_.scope); }
Result Browser::jobs() const { return show_jobs(state_.scope, state_.jobs, {}); }
Result Browser::job_log(const std::string& id) const { return show_jobs(state_.scope, state_.jobs, {id}); }

}  // namespace dipper::session
