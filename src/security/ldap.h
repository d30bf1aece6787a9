#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/config/properties.h"

struct ldap;

namespace dipper::security {

struct LdapServer {
  /// With the TLS settings under `dipper.server.ldap.`. Throws InvalidArgument.
  LdapServer(const Properties& settings, std::string_view url_key);

  /// With spaces between, and tried in turn.
  std::string urls;
  std::string authorities_file;
  bool starts_tls;
};

/// One connection to a directory. Calls wait up to 10 s, and throw ServerUnreachable or ServerRefused.
class LdapConnection {
 public:
  explicit LdapConnection(const LdapServer& server);

  /// False for a wrong name or password. An empty one of either is wrong, though the directory may let anyone in so.
  bool bind(const std::string& name, const std::string& password);
  /// The values of an attribute, or with `dn` the names, of the entries that match at or below `base`.
  std::vector<std::string> search(const std::string& base, const std::string& filter, const std::string& attribute);

 private:
  void check(int status) const;

  std::string urls_;
  std::shared_ptr<ldap> connection_;
};

/// Text as a value in a filter, and in a distinguished name.
std::string filter_value(std::string_view text);
std::string name_value(std::string_view text);

}  // namespace dipper::security
