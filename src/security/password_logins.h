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

/// The logins opened with passwords. Clients that give the same name and password share a login, which ends when that
/// password is no longer valid. Thread-safe.
class PasswordLogins {
 public:
  /// `interval` is the time between rechecks of a password. 0 turns rechecking off.
  PasswordLogins(std::unique_ptr<Passwords> passwords, std::chrono::milliseconds interval, NoticeSink notice);

  /// Null, perhaps after a wait, if the password is wrong. Throws as `Passwords` and `Throttle` do.
  std::shared_ptr<Login> open(const std::string& name, const std::string& password, const std::string& address);
  /// Null if the login has ended.
  std::shared_ptr<Login> find(const std::string& id);

 private:
  using Clock = std::chrono::steady_clock;
  struct Known {
    std::shared_ptr<Login> login;
    std::function<bool()> still_holds;
    /// A digest of the name and the password.
    std::string digest;
    Clock::time_point opened;
    Clock::time_point checked;
  };

  /// Rechecks the password if a check is due, and ends the login if the check fails.
  void check(const std::string& id);
  /// Checks the logins that a connection or request holds, and forgets the logins that no cookie can still name.
  void recheck_held(const std::stop_token& stop);

  std::unique_ptr<Passwords> passwords_;
  std::chrono::milliseconds interval_;
  NoticeSink notice_;
  std::string key_;
  Throttle throttle_;
  std::mutex mutex_;
  /// Keyed by login id.
  std::map<std::string, Known> known_;
  std::map<std::string, std::string> ids_by_digest_;
  std::jthread watcher_;
};

}  // namespace dipper::security
