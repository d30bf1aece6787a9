#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "common/config/properties.h"
#include "net/kerberos_service.h"
#include "security/name_rules.h"
#include "security/password_logins.h"
#include "security/proxy_users.h"

namespace dipper::security {

/// The values of `hive.server2.authentication`.
enum class Authentication : std::uint8_t { None, NoSasl, Ldap, File, Kerberos };

/// Authenticates clients and checks proxying. Calls throw Denied, or another Error if unable to check. Thread-safe.
class Logins {
 public:
  /// Throws InvalidArgument or Storage.
  Logins(const Properties& settings, const NoticeSink& notice);

  [[nodiscard]] Authentication kind() const { return kind_; }
  /// Whether anyone may claim any name.
  [[nodiscard]] bool is_open() const { return kind_ == Authentication::None || kind_ == Authentication::NoSasl; }

  /// Not for use under Kerberos. Repeated wrong passwords delay the call.
  [[nodiscard]] std::shared_ptr<Login> by_password(const std::string& user, const std::string& password,
                                                   const std::string& address) const;
  /// Finds the login with this user and id. Null if the login has ended.
  [[nodiscard]] std::shared_ptr<Login> resume(const std::string& user, const std::string& id) const;
  /// Each service is null unless its port requires Kerberos.
  [[nodiscard]] const net::KerberosService* service() const { return service_.get(); }
  [[nodiscard]] const net::KerberosService* metastore_service() const { return metastore_service_.get(); }
  /// HTTP's one-step Negotiate, for either server principal. Returns the client's principal and the reply token.
  [[nodiscard]] std::pair<std::string, std::string> negotiate(std::string_view token) const;
  [[nodiscard]] std::shared_ptr<Login> by_principal(const std::string& principal) const;

  /// The user as whom statements run when `user` asks to act for `target`. An empty target means `user`.
  [[nodiscard]] std::string acting_as(const std::string& user, const std::string& target,
                                      const std::string& address) const;

 private:
  Authentication kind_;
  bool allows_substitution_;
  std::unique_ptr<PasswordLogins> passwords_;
  std::unique_ptr<net::KerberosService> service_;
  std::unique_ptr<net::KerberosService> http_service_;
  std::unique_ptr<net::KerberosService> metastore_service_;
  std::unique_ptr<NameRules> rules_;
  /// Null if anyone may claim any name.
  std::unique_ptr<ProxyUsers> proxies_;
};

}  // namespace dipper::security
