#pragma once

#include <chrono>
#include <mutex>
#include <vector>

#include "server/context.h"
#include "server/http.h"
#include "session/readiness.h"

namespace dipper::server::web {

/// Answers /readyz. However many ask, the checks run at most once a second. Thread-safe.
class Readiness {
 public:
  explicit Readiness(const ServerContext& server) : server_(server) {}

  HttpReply answer(const HttpRequest& request);

 private:
  std::vector<session::Check> recent_checks();

  const ServerContext& server_;
  std::mutex mutex_;
  std::vector<session::Check> checks_;
  std::chrono::steady_clock::time_point checked_;
};

}  // namespace dipper::server::web
