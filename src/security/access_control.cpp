#include "security/access_control.h"

#include "common/config/duration.h"
#include "common/config/hadoop_settings.h"
#include "settings/server.h"

namespace dipper::security {
namespace {

using namespace std::chrono_literals;

/// None of these settings names a location or a login, or changes how a table's bytes are read.
constexpr const char* kOpenSettings =
    R"(hivevar:.*|[^.]*|(mapred|mapreduce|tez)\..*|hive\.(auto|cbo|cli|compute|convert|explain|fetch|groupby|limit|map|)"
    R"(mapjoin|merge|optimize|orderby|query|resultset|server2|stats|strict|tez|vectorized)\..*|hive\.exec\.(compress|drop|)"
    R"(dynamic|max|parallel|reducers).*|hive\.(default\.nulls\.last|execution\.engine|local\.time\.zone|mapred\.mode|)"
    R"(support\.quoted\.identifiers|variable\.substitute)|dipper\.(follow.*|lock\..*|pipe\..*|snapshot\..*)|)"
    R"(dipper\.kafka\.(indexes|prune|shortcuts|split\.offsets))";

std::string open_settings_of(const Properties& settings) {
  const std::string key = "hive.security.authorization.sqlstd.confwhitelist";
  const std::string more = text_setting(settings, key + ".append");
  return "^(?:" + text_setting(settings, key, kOpenSettings) + (more.empty() ? "" : "|") + more + ")$";
}

}  // namespace

bool AccessControl::wants_grants(const Properties& settings) {
  const bool is_enabled = boolean_property(settings, "hive.security.authorization.enabled", false);
  const bool has_ranger = ranger::Source::is_configured(settings);
  if (has_ranger && !is_enabled) {
    throw Error(ErrorCode::InvalidArgument, "Ranger's policies are named, but would not be enforced",
                Hint{"set hive.security.authorization.enabled to true"});
  }
  if (is_enabled && !has_ranger &&
      text_setting(settings, "hive.security.authorization.manager").find("Ranger") != std::string::npos) {
    throw Error(ErrorCode::InvalidArgument, "hive.security.authorization.manager names Ranger, but not its policies",
                Hint{"set ranger.plugin.hive.policy.rest.url or dipper.server.ranger.policy.file"});
  }
  return is_enabled;
}

AccessControl::AccessControl(const Properties& settings, const std::filesystem::path& home, const NoticeSink& notice)
    : open_settings_(open_settings_of(settings)),
      settings_(settings),
      groups_life_(duration_property(settings, "hadoop.security.groups.cache.secs", 5min, 1s)) {
  for (std::string& name : list_of(settings::kAdministrators.read(settings))) admins_.insert(std::move(name));
  if (!wants_grants(settings)) return;
  groups_.emplace(settings);
  audit_.emplace(settings, home, ranger::Source::is_configured(settings), notice);
  // The number in the folder's name is its format.
  if (ranger::Source::is_configured(settings)) ranger_.emplace(settings, home / "ranger-1", notice);
}

Authorizer AccessControl::authorizer(catalog::Catalog& catalog, const std::string& user, const std::string& role,
                                     bool skips_grants) {
  return {catalog,
          ranger_ && !skips_grants ? ranger_->engine() : nullptr,
          {user, groups_of(user), admins_.contains(user), role, skips_grants}};
}

std::set<std::string> AccessControl::groups_of(const std::string& user) {
  std::unique_lock lock(mutex_);
  if (Clock::now() >= groups_expiry_) {
    known_groups_.clear();
    groups_expiry_ = Clock::now() + groups_life_;
  }
  if (const auto known = known_groups_.find(user); known != known_groups_.end()) return known->second;
  const Groups& source = groups_ ? *groups_ : groups_.emplace(settings_);
  lock.unlock();
  const std::vector<std::string> groups = source.of(user);
  lock.lock();
  return known_groups_[user] = {groups.begin(), groups.end()};
}

}  // namespace dipper::security
