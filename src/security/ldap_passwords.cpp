// Passwords that a directory checks, by Hive's settings.
#include <fmt/format.h>

#include <algorithm>

#include "common/config/hadoop_settings.h"
#include "common/error.h"
#include "common/strings/text.h"
#include "security/ldap.h"
#include "security/passwords.h"

namespace dipper::security {
namespace {

std::string ldap_key(std::string_view name) { return fmt::format("hive.server2.authentication.ldap.{}", name); }

bool has_name(const std::vector<std::string>& names, const std::string& wanted) {
  return std::ranges::any_of(names, [&](const std::string& name) { return lower(name) == lower(wanted); });
}

class LdapPasswords final : public Passwords {
 public:
  explicit LdapPasswords(Properties settings) : settings_(std::move(settings)), server_(settings_, ldap_key("url")) {
    // Each of these narrows who may log in, so it must not be passed over.
    for (const char* name : {"customLDAPQuery", "userSearchFilter", "groupSearchFilter", "userMembershipKey"}) {
      if (setting(name).empty()) continue;
      throw Error(ErrorCode::InvalidArgument, fmt::format("{} is not supported", ldap_key(name)),
                  Hint{"choose who may log in with userFilter or groupFilter"});
    }
    const bool finds_users =
        !setting("binddn").empty() || (!setting("Domain").empty() && !setting("groupFilter").empty());
    if (finds_users && setting("baseDN").empty()) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("a search of the directory needs {}", ldap_key("baseDN")));
    }
  }

  [[nodiscard]] std::optional<Accepted> check(const std::string& user, const std::string& password) const override {
    // A directory ignores letter case and extra spaces, which must not make two users of one.
    const std::string name = lower(user);
    if (!admits(name, password)) return std::nullopt;
    return Accepted{name, [this, name, password] { return admits(name, password); }};
  }

 private:
  [[nodiscard]] bool admits(const std::string& name, const std::string& password) const {
    const std::vector<std::string> allowed = list_of(setting("userFilter"));
    if (trim(name) != name || name.find("  ") != std::string::npos || (!allowed.empty() && !has_name(allowed, name))) {
      return false;
    }
    LdapConnection directory(server_);
    for (const std::string& entry : candidates(directory, name)) {
      if (directory.bind(entry, password)) return is_in_allowed_group(directory, name, entry);
    }
    return false;
  }

  [[nodiscard]] std::string setting(std::string_view name, std::string_view otherwise = {}) const {
    return text_setting(settings_, ldap_key(name), otherwise);
  }

  /// False if the server has no account of its own.
  bool bind_as_server(LdapConnection& directory) const {
    if (setting("binddn").empty()) return false;
    if (directory.bind(setting("binddn"), secret_setting(settings_, ldap_key("bindpw")))) return true;
    throw Error(ErrorCode::ServerRefused, fmt::format("the directory refuses {} and its bindpw", ldap_key("binddn")));
  }

  std::vector<std::string> find_user(LdapConnection& directory, const std::string& name) const {
    const std::string filter =
        fmt::format("(|({0}={1})(sAMAccountName={1}))", setting("guidKey", "uid"), filter_value(name));
    const std::vector<std::string> found = directory.search(setting("baseDN"), filter, "dn");
    return found.size() == 1 ? found : std::vector<std::string>();
  }

  /// The names under which the user may bind.
  std::vector<std::string> candidates(LdapConnection& directory, const std::string& name) const {
    if (bind_as_server(directory)) return find_user(directory, name);
    if (!setting("Domain").empty()) return {name + "@" + setting("Domain")};
    std::vector<std::string> entries;
    for (const std::string& pattern : patterns("userDNPattern")) {
      entries.push_back(filled(pattern, "%s", name_value(name)));
    }
    return entries.empty() ? std::vector{name_value(name)} : entries;
  }

  /// One without a comma stands below the base.
  [[nodiscard]] std::vector<std::string> patterns(std::string_view name) const {
    const std::string base = setting("baseDN");
    std::vector<std::string> all = list_of(setting(name, base.empty() ? "" : setting("guidKey", "uid") + "=%s"), ':');
    for (std::string& pattern : all) {
      if (pattern.find(',') == std::string::npos && !base.empty()) pattern += "," + base;
    }
    return all;
  }

  bool is_in_allowed_group(LdapConnection& directory, const std::string& name, std::string entry) const {
    const std::vector<std::string> allowed = list_of(setting("groupFilter"));
    if (allowed.empty()) return true;
    if (!bind_as_server(directory) && !setting("Domain").empty()) {
      for (std::string& found : find_user(directory, name)) entry = std::move(found);
    }
    const std::string membership = setting("groupMembershipKey", "member");
    const std::string filter = fmt::format("(&(objectClass={})({}={}))", setting("groupClassKey", "groupOfNames"),
                                           membership, filter_value(lower(membership) == "memberuid" ? name : entry));
    for (const std::string& pattern : patterns("groupDNPattern")) {
      for (const std::string& group : directory.search(pattern.substr(pattern.find(',') + 1), filter, "dn")) {
        const std::string first = group.substr(0, group.find(','));
        if (has_name(allowed, first.substr(first.find('=') + 1))) return true;
      }
    }
    return false;
  }

  Properties settings_;
  LdapServer server_;
};

}  // namespace

std::unique_ptr<Passwords> ldap_passwords(const Properties& settings) {
  return std::make_unique<LdapPasswords>(settings);
}

}  // namespace dipper::security
