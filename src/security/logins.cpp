#include "security/logins.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/config/duration.h"
#include "common/error.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "net/kerberos.h"
#include "settings/server.h"

namespace dipper::security {
namespace {

std::string checked_name(std::string name) {
  constexpr std::size_t kMaxBytes = 256;
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
  if (name.empty()) throw Error(ErrorCode::Denied, "the user's name is empty");
  if (name.size() > kMaxBytes || std::ranges::any_of(name, is_control) || utf8::repair(name) != name) {
    throw Error(ErrorCode::Denied, fmt::format("{} cannot be a user's name", excerpt(name)));
  }
  return name;
}

}  // namespace

Logins::Logins(const Properties& settings, const NoticeSink& notice)
    : kind_(static_cast<Authentication>(
          choice_property(settings, "hive.server2.authentication", {"NONE", "NOSASL", "LDAP", "FILE", "KERBEROS"}))),
      allows_substitution_(boolean_property(settings, "hive.server2.allow.user.substitution", true)) {
  if (!is_open()) proxies_ = std::make_unique<ProxyUsers>(settings);
  if (kind_ == Authentication::Ldap || kind_ == Authentication::File) {
    passwords_ = std::make_unique<PasswordLogins>(
        kind_ == Authentication::Ldap ? ldap_passwords(settings) : password_file(settings, notice),
        settings::kLoginCheckInterval.read(settings), notice);
  }
  if (settings::kMetastorePort.read(settings) != 0 &&
      boolean_property(settings, "hive.metastore.sasl.enabled", false)) {
    metastore_service_ =
        std::make_unique<net::KerberosService>(settings, "hive.metastore.kerberos.", notice, "keytab.file");
  }
  if (metastore_service_ || kind_ == Authentication::Kerberos) {
    rules_ = std::make_unique<NameRules>(settings, net::default_realm());
  }
  if (kind_ != Authentication::Kerberos) return;
  service_ = std::make_unique<net::KerberosService>(settings, "hive.server2.authentication.kerberos.", notice);
  if (settings.contains("hive.server2.authentication.spnego.principal")) {
    http_service_ = std::make_unique<net::KerberosService>(settings, "hive.server2.authentication.spnego.", notice);
  }
}

std::shared_ptr<Login> Logins::by_password(const std::string& user, const std::string& password,
                                           const std::string& address) const {
  // As in Hive, a name ends before its domain.
  const std::string name = checked_name(user.substr(0, user.find_first_of("@/")));
  if (is_open()) return std::make_shared<Login>(name);
  if (password.empty()) throw Error(ErrorCode::Denied, fmt::format("the password of {} is empty", excerpt(name)));
  if (std::shared_ptr<Login> login = passwords_ ? passwords_->open(name, password, address) : nullptr) return login;
  throw Error(ErrorCode::Denied, fmt::format("the password is wrong, or the user {} may not log in", excerpt(name)));
}

std::shared_ptr<Login> Logins::resume(const std::string& user, const std::string& id) const {
  return passwords_ ? passwords_->find(id) : std::make_shared<Login>(user);
}

std::pair<std::string, std::string> Logins::negotiate(std::string_view token) const {
  const auto with = [&](const net::KerberosService& keys) {
    net::KerberosAcceptor acceptor(keys);
    const std::string answer = acceptor.step(token);
    if (!acceptor.principal().empty()) return std::pair(acceptor.principal(), answer);
    throw Error(ErrorCode::Denied, "the client's first choice of mechanism is not Kerberos");
  };
  if (!http_service_) return with(*service_);
  try {
    return with(*http_service_);
  } catch (const Error& error) {
    try {
      return with(*service_);
    } catch (const Error& second) {
      throw Error(ErrorCode::Denied, fmt::format("{}; and for Hive's principal, {}", error.what(), second.what()));
    }
  }
}

std::shared_ptr<Login> Logins::by_principal(const std::string& principal) const {
  return std::make_shared<Login>(checked_name(rules_->user_of(principal)));
}

std::string Logins::acting_as(const std::string& user, const std::string& target, const std::string& address) const {
  if (target.empty() || target == user) return user;
  checked_name(target);
  if (!allows_substitution_) {
    throw Error(ErrorCode::Denied, fmt::format("Failed to validate proxy privilege of {} for {}", user, target),
                Hint{"hive.server2.allow.user.substitution is false"});
  }
  if (proxies_) proxies_->check(user, target, address);
  return target;
}

}  // namespace dipper::security
