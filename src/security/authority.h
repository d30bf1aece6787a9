#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "security/audit.h"
#include "security/groups.h"
#include "security/judge.h"
#include "security/ranger/source.h"

namespace dipper::security {

/// What a server that checks rights keeps for all its sessions. Thread-safe.
class Authority {
 public:
  /// Whether the settings ask for one. Throws InvalidArgument if they only seem to.
  static bool is_wanted(const Properties& settings);

  /// Throws InvalidArgument or Storage.
  Authority(const Properties& settings, const std::filesystem::path& home, const NoticeSink& notice);

  [[nodiscard]] bool has_ranger() const { return ranger_.has_value(); }
  [[nodiscard]] const std::set<std::string>& listed_admins() const { return admins_; }
  /// A pattern for the whole of each key that anyone may set.
  [[nodiscard]] const std::string& open_settings() const { return open_settings_; }
  Audit& audit() { return audit_; }

  /// The role is as in `Judge::Person`. Throws as Groups and the catalog do.
  Judge judge(catalog::Catalog& catalog, const std::string& user, const std::string& role);

 private:
  using Clock = std::chrono::steady_clock;

  std::set<std::string> groups_of(const std::string& user);

  std::set<std::string> admins_;
  std::string open_settings_;
  Groups groups_;
  Clock::duration groups_life_;
  std::optional<ranger::Source> ranger_;
  Audit audit_;

  std::mutex mutex_;
  /// All are forgotten together.
  std::map<std::string, std::set<std::string>> known_groups_;
  Clock::time_point groups_expiry_;
};

}  // namespace dipper::security
