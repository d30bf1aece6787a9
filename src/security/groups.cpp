#include "security/groups.h"

#include <fmt/format.h>
#include <grp.h>
#include <pwd.h>

#include "common/config/hadoop_settings.h"
#include "common/config/property_file.h"
#include "common/error.h"
#include "common/strings/text.h"

namespace dipper::security {
namespace {

constexpr std::string_view kMappingKey = "hadoop.security.group.mapping";

std::string mapping_key(std::string_view name) { return fmt::format("{}.ldap.{}", kMappingKey, name); }

std::vector<std::string> from_system(const std::string& user) {
  constexpr int kMaxGroups = 65536;
  std::vector<char> room(std::size_t{1} << 20);
  passwd account{};
  passwd* found = nullptr;
  getpwnam_r(user.c_str(), &account, room.data(), room.size(), &found);
  std::vector<gid_t> ids(kMaxGroups);
  int count = kMaxGroups;
  if (found == nullptr || getgrouplist(user.c_str(), account.pw_gid, ids.data(), &count) < 0) return {};
  ids.resize(count);
  std::vector<std::string> names;
  for (const gid_t id : ids) {
    group entry{};
    group* named = nullptr;
    getgrgid_r(id, &entry, room.data(), room.size(), &named);
    if (named != nullptr) names.emplace_back(named->gr_name);
  }
  return names;
}

}  // namespace

Groups::Groups(Properties settings) : settings_(std::move(settings)) {
  const std::string mapping = text_setting(settings_, kMappingKey, "Unix");
  if (mapping.ends_with("LdapGroupsMapping")) {
    server_.emplace(settings_, mapping_key("url"));
  } else if (mapping.find("Unix") == std::string::npos) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} cannot be {}", kMappingKey, excerpt(mapping)),
                Hint{"leave it out for the system's groups, or give org.apache.hadoop.security.LdapGroupsMapping"});
  }
}

std::vector<std::string> Groups::of(const std::string& user) const {
  for (const std::string& entry : list_of(text_setting(settings_, "hadoop.user.group.static.mapping.overrides"), ';')) {
    if (entry.starts_with(user + "=") && entry.find('=') == user.size()) return list_of(entry.substr(user.size() + 1));
  }
  return server_ ? from_directory(*server_, user) : from_system(user);
}

std::vector<std::string> Groups::from_directory(const LdapServer& server, const std::string& user) const {
  const auto setting = [&](std::string_view name, std::string_view otherwise = {}) {
    return text_setting(settings_, mapping_key(name), otherwise);
  };
  LdapConnection directory(server);
  const std::string password_file = setting("bind.password.file");
  const std::string password =
      password_file.empty() ? secret_setting(settings_, mapping_key("bind.password"))
                            : std::string(trim(read_setting_file(mapping_key("bind.password.file"), password_file)));
  if (!setting("bind.user").empty() && !directory.bind(setting("bind.user"), password)) {
    throw Error(ErrorCode::ServerRefused,
                fmt::format("the directory refuses {} and its password", mapping_key("bind.user")));
  }
  const std::string user_filter = setting("search.filter.user", "(&(objectClass=user)(sAMAccountName={0}))");
  const std::vector<std::string> entries =
      directory.search(setting("userbase", setting("base")), filled(user_filter, "{0}", filter_value(user)), "dn");
  if (entries.size() != 1) return {};
  const std::string member = setting("search.attr.member", "member");
  const std::string filter = fmt::format("(&{}({}={}))", setting("search.filter.group", "(objectClass=group)"), member,
                                         filter_value(lower(member) == "memberuid" ? user : entries[0]));
  return directory.search(setting("groupbase", setting("base")), filter, setting("search.attr.group.name", "cn"));
}

}  // namespace dipper::security
