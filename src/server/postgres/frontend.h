#pragma once

#include <map>
#include <mutex>
#include <string>

#include "net/peer.h"
#include "server/context.h"

namespace dipper::server::postgres {

class Conversation;
class Wire;

/// Logs PostgreSQL's clients in, and passes on their requests to cancel. The gate must outlive it. Thread-safe.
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
  /// By the 8 random bytes that cancel them.
  std::map<std::string, Conversation*, std::less<>> conversations_;
};

}  // namespace dipper::server::postgres
