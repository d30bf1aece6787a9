#pragma once

#include <memory>
#include <string>

#include "common/properties.h"

namespace dipper::security {

/// Where users' passwords are checked. Thread-safe.
class Passwords {
 public:
  virtual ~Passwords() = default;

  /// The user's name as the session has it, or empty if the name or the password is wrong. Throws Error if it cannot
  /// tell.
  [[nodiscard]] virtual std::string check(const std::string& user, const std::string& password) const = 0;
};

// These throw InvalidArgument or Storage.

/// Lines of `user:hash`, which are read again for each login.
std::unique_ptr<Passwords> password_file(const Properties& settings, const NoticeSink& notice);
/// By `hive.server2.authentication.ldap.*`.
std::unique_ptr<Passwords> ldap_passwords(const Properties& settings);

}  // namespace dipper::security
