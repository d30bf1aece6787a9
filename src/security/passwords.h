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
    /// As the session has it.
    std::string user;
    /// Whether the password is still the user's. Throws Error if it cannot tell.
    std::function<bool()> still_holds;
  };

  /// Empty if the name or the password is wrong. Throws Error if it cannot tell.
  [[nodiscard]] virtual std::optional<Accepted> check(const std::string& user, const std::string& password) const = 0;
};

// These throw InvalidArgument or Storage.

/// Lines of `user:hash`, which are read again for each check. `notice` is told once of each that is passed over.
std::unique_ptr<Passwords> password_file(const Properties& settings, const NoticeSink& notice);
/// By `hive.server2.authentication.ldap.*`.
std::unique_ptr<Passwords> ldap_passwords(const Properties& settings);

}  // namespace dipper::security
