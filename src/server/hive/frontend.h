#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "net/peer.h"
#include "server/context.h"
#include "server/hive/handles.h"
#include "server/http_login.h"

namespace dipper::server::hive {

/// HiveServer2's binary and HTTP transports. The server context must outlive the frontend. Thread-safe.
class Frontend {
 public:
  explicit Frontend(const ServerContext& server);

  /// Each method serves one connection to its end. Throws Error for a refused client, or as the peer does.
  void serve_binary(net::Peer& peer, const Origin& origin);
  void serve_http(net::Peer& peer, const Origin& origin);

  void enforce_timeouts() { handles_.enforce_timeouts(); }

 private:
  HttpReply answer_http(const HttpRequest& request, const Origin& origin);
  /// Adds the login's headers to `reply_headers`. Returns null under NOSASL. Throws Denied.
  std::shared_ptr<const security::Login> log_in(const HttpRequest& request, const Origin& origin,
                                                Properties& reply_headers);

  const ServerContext& server_;
  Handles handles_;
  HttpLogin login_;
  std::atomic<std::uint64_t> connections_ = 0;
};

}  // namespace dipper::server::hive
