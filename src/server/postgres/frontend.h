#pragma once

#include <map>
#include <mutex>
#include <string>

#include "net/peer.h"
#include "server/context.h"

namespace dipper::server::postgres {

class Conversation;
class Wire;

/// PostgreSQL's frontend: logins and cancel requests. The server context must outlive the frontend. Thread-safe.
class Frontend {
 public:
  explicit Frontend(const ServerContext& server) : server_(server) {}

  /// Serves one connection to its end. Throws Error for a client that is refused, or as the peer does.
  void serve(net::Peer& peer, const Origin& origin);

 private:
  void converse(net::Peer& peer, Wire& wire, const Origin& origin, Properties startup);
  void cancel(std::string_view key);

  const ServerContext& server_;
  std::mutex mutex_;
  /// Keyed by the 8 random bytes that a cancel request carries.
  std::map<std::string, Conversation*, std::less<>> conversations_;
};

}  // namespace dipper::server::postgres
