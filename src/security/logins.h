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

/// `hive.server2.authentication`.
enum class Authentication : std::uint8_t { None, NoSasl, Ldap, File, Kerberos };

/// Who a client is, and for whom it may act. Calls throw Denied, or another Error if they cannot tell. Thread-safe.
class Logins {
 public:
  /// Throws InvalidArgument or Storage.
  Logins(const Properties& settings, const NoticeSink& notice);

  [[nodiscard]] Authentication kind() const { return kind_; }
  /// Whether anyone may claim any name.
  [[nodiscard]] bool is_open() const { return kind_ == Authentication::None || kind_ == Authentication::NoSasl; }

  /// Not under Kerberos. Wrong passwords make it wait.
  [[nodiscard]] std::shared_ptr<Login> by_password(const std::string& user, const std::string& password,
                                                   const std::string& address) const;
  /// The one that had this user and id, or null if it has ended.
  [[nodiscard]] std::shared_ptr<Login> resume(const std::string& user, const std::string& id) const;
  /// These are null unless that port demands Kerberos.
  [[nodiscard]] const net::KerberosService* service() const { return service_.get(); }
  [[nodiscard]] const net::KerberosService* metastore_service() const { return metastore_service_.get(); }
  /// HTTP's one step, with a ticket for either of the server's principals. It gives the client's, and the answer.
  [[nodiscard]] std::pair<std::string, std::string> negotiate(std::string_view token) const;
  [[nodiscard]] std::shared_ptr<Login> by_principal(const std::string& principal) const;

  /// For whom statements run, when a user asks for a target, which may be empty.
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
  /// Null while anyone may claim any name.
  std::unique_ptr<ProxyUsers> proxies_;
};

}  // namespace dipper::security
