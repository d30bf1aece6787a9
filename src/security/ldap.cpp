#include "security/ldap.h"

#include <fmt/format.h>
#include <ldap.h>

#include <array>

#include "common/config/hadoop_settings.h"
#include "common/config/property_file.h"
#include "common/error.h"
#include "common/handle.h"
#include "common/strings/text.h"
#include "settings/server.h"

namespace dipper::security {
namespace {

constexpr timeval kLdapTimeout{.tv_sec = 10};

/// Both syntaxes take any byte as a backslash and two digits.
std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    const bool is_special = c == 0 || special.find(c) != std::string_view::npos;
    result += is_special ? fmt::format("\\{:02x}", c) : std::string(1, c);
  }
  return result;
}

}  // namespace

std::string filter_value(std::string_view text) { return escaped(text, "*()\\"); }

std::string name_value(std::string_view text) { return escaped(text, "\"+,;<>\\=# "); }

LdapServer::LdapServer(const Properties& settings, std::string_view url_key)
    : urls(filled(text_setting(settings, url_key), ",", " ")),
      authorities_file(settings::kLdapCaLocation.read(settings)),
      starts_tls(settings::kLdapStarttls.read(settings)) {
  if (!authorities_file.empty()) read_setting_file(settings::kLdapCaLocation.key, authorities_file);
  LDAP* trial = nullptr;
  // The first call also prepares the library, which two threads must not do at once.
  if (urls.empty() || ldap_initialize(&trial, urls.c_str()) != LDAP_SUCCESS) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} must name the directory", url_key),
                Hint{"write it like ldaps://ldap.example.com:636"});
  }
  ldap_unbind_ext_s(trial, nullptr, nullptr);
}

LdapConnection::LdapConnection(const LdapServer& server) : urls_(server.urls) {
  LDAP* made = nullptr;
  check(ldap_initialize(&made, urls_.c_str()));
  connection_.reset(made, [](LDAP* each) { ldap_unbind_ext_s(each, nullptr, nullptr); });
  const auto set = [&](int option, const auto& value) { check(ldap_set_option(made, option, &value)); };
  set(LDAP_OPT_PROTOCOL_VERSION, LDAP_VERSION3);
  set(LDAP_OPT_NETWORK_TIMEOUT, kLdapTimeout);
  set(LDAP_OPT_TIMEOUT, kLdapTimeout);
  check(ldap_set_option(made, LDAP_OPT_REFERRALS, LDAP_OPT_OFF));
  set(LDAP_OPT_X_TLS_REQUIRE_CERT, LDAP_OPT_X_TLS_HARD);
  if (!server.authorities_file.empty()) {
    check(ldap_set_option(made, LDAP_OPT_X_TLS_CACERTFILE, server.authorities_file.c_str()));
    set(LDAP_OPT_X_TLS_NEWCTX, 0);
  }
  if (server.starts_tls) check(ldap_start_tls_s(made, nullptr, nullptr));
}

void LdapConnection::check(int status) const {
  if (status == LDAP_SUCCESS) return;
  char* made = nullptr;
  if (connection_) ldap_get_option(connection_.get(), LDAP_OPT_DIAGNOSTIC_MESSAGE, static_cast<void*>(&made));
  const Handle<char, ldap_memfree> detail(made);
  throw Error(
      status < 0 ? ErrorCode::ServerUnreachable : ErrorCode::ServerRefused,
      fmt::format("the directory at {} fails: {}{}", urls_, ldap_err2string(status),
                  detail && *detail != 0 ? fmt::format(" ({})", made) : ""),
      Hint{status < 0 ? fmt::format("check that it runs, and that {} has its authority", settings::kLdapCaLocation.key)
                      : ""});
}

bool LdapConnection::bind(const std::string& name, const std::string& password) {
  if (name.empty() || password.empty()) return false;
  std::string copy = password;
  berval credentials{copy.size(), copy.data()};
  const int status =
      ldap_sasl_bind_s(connection_.get(), name.c_str(), LDAP_SASL_SIMPLE, &credentials, nullptr, nullptr, nullptr);
  if (status == LDAP_INVALID_CREDENTIALS || status == LDAP_INVALID_DN_SYNTAX || status == LDAP_NO_SUCH_OBJECT) {
    return false;
  }
  check(status);
  return true;
}

std::vector<std::string> LdapConnection::search(const std::string& base, const std::string& filter,
                                                const std::string& attribute) {
  LDAP* directory = connection_.get();
  std::string wanted = attribute;
  std::array<char*, 2> attributes{wanted.data(), nullptr};
  LDAPMessage* made = nullptr;
  const int status = ldap_search_ext_s(directory, base.c_str(), LDAP_SCOPE_SUBTREE, filter.c_str(), attributes.data(),
                                       0, nullptr, nullptr, nullptr, LDAP_NO_LIMIT, &made);
  const Handle<LDAPMessage, ldap_msgfree> found(made);
  if (status == LDAP_NO_SUCH_OBJECT) return {};
  check(status);
  std::vector<std::string> values;
  for (LDAPMessage* entry = ldap_first_entry(directory, made); entry != nullptr;
       entry = ldap_next_entry(directory, entry)) {
    const Handle<char, ldap_memfree> name(ldap_get_dn(directory, entry));
    if (attribute == "dn" && name) values.emplace_back(name.get());
    const Handle<berval*, ldap_value_free_len> list(ldap_get_values_len(directory, entry, attribute.c_str()));
    for (berval** each = list.get(); each != nullptr && *each != nullptr; ++each) {
      values.emplace_back((*each)->bv_val, (*each)->bv_len);
    }
  }
  return values;
}

}  // namespace dipper::security
