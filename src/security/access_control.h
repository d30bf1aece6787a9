#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "security/audit.h"
#include "security/authorizer.h"
#include "security/groups.h"
#include "security/ranger/source.h"

namespace dipper::security {

/// Authorization for all of a server's sessions. Masks and row filters always apply; grants are optional. Thread-safe.
class AccessControl {
 public:
  /// Whether the settings enable grants or Ranger. Throws InvalidArgument if Ranger is only partly configured.
  static bool wants_grants(const Properties& settings);

  /// Throws InvalidArgument or Storage.
  AccessControl(const Properties& settings, const std::filesystem::path& home, const NoticeSink& notice);

  [[nodiscard]] bool checks_grants() const { return audit_.has_value(); }
  [[nodiscard]] bool has_ranger() const { return ranger_.has_value(); }
  [[nodiscard]] const std::set<std::string>& listed_admins() const { return admins_; }
  /// A regular expression for the keys that anyone may set. The expression must match the whole key.
  [[nodiscard]] const std::string& open_settings() const { return open_settings_; }
  /// Null unless grants are checked.
  Audit* audit() { return audit_ ? &*audit_ : nullptr; }

  /// The arguments are as in `Authorizer::Person`. Throws as Groups and the catalog do.
  Authorizer authorizer(catalog::Catalog& catalog, const std::string& user, const std::string& role, bool skips_grants);

 private:
  using Clock = std::chrono::steady_clock;

  std::set<std::string> groups_of(const std::string& user);

  std::set<std::string> admins_;
  std::string open_settings_;
  Properties settings_;
  Clock::duration groups_life_;
  std::optional<ranger::Source> ranger_;
  std::optional<Audit> audit_;

  std::mutex mutex_;
  /// Created at first use, so that a server without grants or masks needs no settings for group mapping.
  std::optional<Groups> groups_;
  /// A cache of each user's groups. All entries expire together.
  std::map<std::string, std::set<std::string>> known_groups_;
  Clock::time_point groups_expiry_;
};

}  // namespace dipper::security
