#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/config/properties.h"

namespace dipper::security {

/// Where users' passwords are checked. Thread-safe.
class Passwords {
 public:
  virtual ~Passwords() = default;

  struct Accepted {
    /// The user's name as the session will have it.
    std::string user;
    /// Whether the password is still valid. Throws Error if the check cannot be made.
    std::function<bool()> still_holds;
  };

  /// Empty if the name or the password is wrong. Throws Error if the check cannot be made.
  [[nodiscard]] virtual std::optional<Accepted> check(const std::string& user, const std::string& password) const = 0;
};

// The functions below throw InvalidArgument or Storage.

/// Checks a file of `user:hash` lines, which is reread for each check. Each skipped line gives one notice.
std::unique_ptr<Passwords> password_file(const Properties& settings, const NoticeSink& notice);
/// Checks passwords in the directory that `hive.server2.authentication.ldap.*` describes.
std::unique_ptr<Passwords> ldap_passwords(const Properties& settings);

}  // namespace dipper::security
