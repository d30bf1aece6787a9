#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>

#include "server/context.h"

namespace dipper::server::web {

/// The sessions that clients have named, so that settings and temporary tables outlast a request. Each user has
/// separate names. The server context must outlive this object. Thread-safe.
class Sessions {
 public:
  explicit Sessions(const ServerContext& server) : server_(server) {}

  /// Opens a session at a name's first use, and for each unnamed request. Throws Busy, or as `open_session` does.
  std::shared_ptr<session::Session> find(const Origin& origin, const std::shared_ptr<const security::Login>& login,
                                         const std::string& target, const std::string& name);
  /// A closed session lives on until its last request ends.
  void close(const std::string& user, const std::string& name);
  /// Closes the sessions that have been idle for too long, or whose login has ended.
  void enforce_timeouts();

 private:
  using Clock = std::chrono::steady_clock;
  struct Kept {
    std::shared_ptr<session::Session> session;
    Clock::time_point used;
    /// The login of the session's last request.
    std::shared_ptr<const security::Login> login;
  };
  /// The user, the session's name, the user acted for, and the client's address. Rights and auditing depend on these.
  using Key = std::tuple<std::string, std::string, std::string, std::string>;
  using All = std::map<Key, Kept>;

  /// The caller must hold the lock, and must destroy the evicted session after releasing the lock.
  All::node_type make_room(const std::string& user);
  void close_if(const std::function<bool(const Key&, Kept&)>& is_chosen);

  const ServerContext& server_;
  std::mutex mutex_;
  All sessions_;
};

}  // namespace dipper::server::web
