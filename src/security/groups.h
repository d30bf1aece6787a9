#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/config/properties.h"
#include "security/ldap.h"

namespace dipper::security {

/// Users' groups, from the system or a directory, as `hadoop.security.group.mapping` says. Thread-safe.
class Groups {
 public:
  /// Throws InvalidArgument.
  explicit Groups(Properties settings);

  /// Throws ServerUnreachable or ServerRefused.
  [[nodiscard]] std::vector<std::string> of(const std::string& user) const;

 private:
  [[nodiscard]] std::vector<std::string> from_directory(const LdapServer& server, const std::string& user) const;

  Properties settings_;
  std::optional<LdapServer> server_;
};

}  // namespace dipper::security
