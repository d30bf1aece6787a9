#include "execution/context.h"

#include <chrono>

namespace dipper::execution {

Context::Context(std::shared_ptr<SessionState> of)
    : SessionConfig(of->config()), session(std::move(of)), instance(session->instance) {
  act_for(nullptr);
}

void Context::fix_dialect() {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  dialect = settings.dialect();
  dialect.user = session->user.name;
  dialect.real_user = session->user.real_name;
  dialect.database = database;
  dialect.untyped_strings = has_untyped_strings;
  dialect.now = std::chrono::microseconds(now.time_since_epoch()).count();
}

void Context::act_for(const catalog::Pipe* pipe) {
  const User& own = session->user;
  identity = pipe != nullptr ? Identity{pipe->owner, pipe->role, pipe->skips_grants}
                             : Identity{own.owns_home ? "" : own.name, role};
  if (!instance.checks_grants()) identity.skips_grants = true;
}

NoticeSink Context::notice_once() const {
  return [this](const std::string& text) {
    if (session->is_new(text)) notice(text);
  };
}

}  // namespace dipper::execution
