#pragma once

#include <atomic>

#include "net/peer.h"
#include "server/context.h"
#include "server/http_login.h"
#include "server/web/call.h"
#include "server/web/lags.h"
#include "server/web/readiness.h"
#include "server/web/sessions.h"

namespace dipper::server::web {

/// The console, its API, and the monitoring pages. The server context must outlive the frontend. Thread-safe.
class Frontend {
 public:
  explicit Frontend(const ServerContext& server);

  /// Serves one connection to its end. Throws as the peer does.
  void serve(net::Peer& peer, const Origin& origin);

  void enforce_timeouts() { sessions_.enforce_timeouts(); }
  void begin_draining() { is_draining_ = true; }

 private:
  HttpReply answer(const HttpRequest& request, const net::Peer& peer, const Origin& origin);
  [[nodiscard]] HttpReply answer_monitor(const HttpRequest& request);
  void check_protection(const net::Peer& peer) const;
  /// Adds the login's headers to `reply_headers`. Throws as `Logins` does.
  std::shared_ptr<const security::Login> log_in(const HttpRequest& request, const Origin& origin,
                                                Properties& reply_headers);
  HttpReply call_api(const HttpRequest& request, const net::Peer& peer, const Origin& origin,
                     const std::shared_ptr<const security::Login>& login);

  const ServerContext& server_;
  HttpLogin login_;
  Sessions sessions_;
  Lags lags_;
  Readiness readiness_{server_};
  std::atomic<bool> is_draining_ = false;
};

}  // namespace dipper::server::web
