#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>

#include "server/context.h"

namespace dipper::server::web {

/// The sessions that clients have named, so that settings and temporary tables outlast a request. A name is its user's
/// own. The gate must outlive it. Thread-safe.
class Sessions {
 public:
  explicit Sessions(const ServerContext& server) : server_(server) {}

  /// Opens one at a name's first use, and for each request without a name. Throws Busy, or as the gate does.
  std::shared_ptr<session::Session> find(const Origin& origin, const std::shared_ptr<const security::Login>& login,
                                         const std::string& target, const std::string& name);
  /// Each lasts until its last request ends.
  void close(const std::string& user, const std::string& name);
  /// Closes those that have been idle for too long, or whose login has ended.
  void enforce_timeouts();

 private:
  using Clock = std::chrono::steady_clock;
  struct Kept {
    std::shared_ptr<session::Session> session;
    Clock::time_point used;
    /// Of its last request.
    std::shared_ptr<const security::Login> login;
  };
  /// By the user, the name, the user acted for, and the client's address, which rights and the audit trail go by.
  using Key = std::tuple<std::string, std::string, std::string, std::string>;
  using All = std::map<Key, Kept>;

  /// The caller holds the lock, and ends what is returned without it.
  All::node_type make_room(const std::string& user);
  void close_if(const std::function<bool(const Key&, Kept&)>& is_chosen);

  const ServerContext& server_;
  std::mutex mutex_;
  All sessions_;
};

}  // namespace dipper::server::web
