#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "security/login.h"
#include "security/passwords.h"
#include "security/throttle.h"

namespace dipper::security {

/// The longest that a cookie may stand for a login.
inline constexpr std::chrono::hours kCookieLife{24};

/// The logins that passwords have opened. All who give one name and password share a login, which ends when that
/// password no longer holds. Thread-safe.
class PasswordLogins {
 public:
  /// An interval of 0 checks no password again.
  PasswordLogins(std::unique_ptr<Passwords> passwords, std::chrono::milliseconds interval, NoticeSink notice);

  /// Null, perhaps after a wait, if the password is wrong. Throws as `Passwords` and `Throttle` do.
  std::shared_ptr<Login> open(const std::string& name, const std::string& password, const std::string& address);
  /// Null if it has ended.
  std::shared_ptr<Login> find(const std::string& id);

 private:
  using Clock = std::chrono::steady_clock;
  struct Known {
    std::shared_ptr<Login> login;
    std::function<bool()> still_holds;
    /// Of the name and the password.
    std::string digest;
    Clock::time_point opened;
    Clock::time_point checked;
  };

  /// Ends the login if it is due for a check and fails that.
  void check(const std::string& id);
  /// Checks the logins that a connection or a request is holding, and forgets those that no cookie can name.
  void recheck_held(const std::stop_token& stop);

  std::unique_ptr<Passwords> passwords_;
  std::chrono::milliseconds interval_;
  NoticeSink notice_;
  std::string key_;
  Throttle throttle_;
  std::mutex mutex_;
  /// By the logins' ids.
  std::map<std::string, Known> known_;
  std::map<std::string, std::string> ids_by_digest_;
  std::jthread watcher_;
};

}  // namespace dipper::security
