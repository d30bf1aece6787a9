#include "server/web/readiness.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"

namespace dipper::server::web {

std::vector<session::Check> Readiness::recent_checks() {
  const std::scoped_lock lock(mutex_);
  if (checks_.empty() || std::chrono::steady_clock::now() - checked_ > std::chrono::seconds(1)) {
    checks_ = session::check_readiness(server_.service, server_.config.session_settings);
    checked_ = std::chrono::steady_clock::now();
  }
  return checks_;
}

HttpReply Readiness::answer(const HttpRequest& request) {
  const std::string excluded = find_property(request.parameters, "exclude").value_or("");
  HttpReply reply{.status = 200};
  for (const auto& [name, problem] : recent_checks()) {
    reply.body += fmt::format("{}: {}\n", name, problem.empty() ? "ok" : problem);
    if (!problem.empty() && std::ranges::count(split(excluded, ','), name) == 0) reply.status = 503;
  }
  return reply;
}

}  // namespace dipper::server::web
