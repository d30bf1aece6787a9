#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/config/properties.h"

struct ldap;

namespace dipper::security {

struct LdapServer {
  /// Also reads the TLS settings under `dipper.server.ldap.`. Throws InvalidArgument.
  LdapServer(const Properties& settings, std::string_view url_key);

  /// URLs separated by spaces, and tried in order.
  std::string urls;
  std::string authorities_file;
  bool starts_tls;
};

/// One connection to a directory. Calls wait up to 10 s, and throw ServerUnreachable or ServerRefused.
class LdapConnection {
 public:
  explicit LdapConnection(const LdapServer& server);

  /// False for a wrong name or password. An empty name or password is wrong, even if the directory would accept it.
  bool bind(const std::string& name, const std::string& password);
  /// The attribute's values in the matching entries at or below `base`. The attribute `dn` gives the entries' names.
  std::vector<std::string> search(const std::string& base, const std::string& filter, const std::string& attribute);

 private:
  void check(int status) const;

  std::string urls_;
  std::shared_ptr<ldap> connection_;
};

/// `filter_value` escapes text for a search filter, and `name_value` for a distinguished name.
std::string filter_value(std::string_view text);
std::string name_value(std::string_view text);

}  // namespace dipper::security
