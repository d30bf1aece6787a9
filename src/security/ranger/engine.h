#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "security/ranger/policy.h"

namespace dipper::security::ranger {

struct Request {
  std::string user;
  std::set<std::string> groups;
  std::set<std::string> roles;
  /// Milliseconds since 1970.
  std::int64_t time = 0;

  /// A database, and perhaps a table and a column, in lower case.
  std::vector<std::string> path;
  std::string owner;
  /// If it is an index into the path, only a policy that spells out that name can allow it.
  std::size_t spelled_level = SIZE_MAX;
};

/// The pointers live as long as the engine.
struct Verdict {
  bool is_allowed = false;
  /// Null if none decided.
  const Policy* policy = nullptr;
  /// Of a mask or a filter.
  const Item* item = nullptr;
};

/// Decides as Ranger's plug-in does. Thread-safe.
class Engine {
 public:
  /// It denies everything.
  Engine() = default;
  /// Without roles, a policy that names one cannot be evaluated.
  Engine(std::vector<Policy> policies, std::optional<std::vector<Role>> roles);

  [[nodiscard]] const std::vector<Policy>& policies() const { return policies_; }
  [[nodiscard]] std::set<std::string> roles_of(const std::string& user, const std::set<std::string>& groups) const;

  [[nodiscard]] Verdict decide(const Request& request, std::string_view access) const;
  /// Whether any access is allowed, to the path or to something below it.
  [[nodiscard]] Verdict decide_any(const Request& request) const;
  /// The mask of a column, or the filter of a table. The item is null if there is none.
  [[nodiscard]] Verdict choose(const Request& request, Policy::Kind kind) const;

 private:
  enum class Match : std::uint8_t { None, Below, Same };
  using Matches = std::vector<std::pair<const Policy*, Match>>;

  /// Both are in the order of evaluation.
  [[nodiscard]] std::vector<std::size_t> candidates(const std::vector<std::string>& path) const;
  [[nodiscard]] Matches matching(const Request& request, Policy::Kind kind) const;
  static Match match(const Resource& resource, const Request& request, bool is_obstacle);
  static Verdict decide(const Matches& matches, const Request& request, std::string_view access, bool looks_below);

  std::vector<Policy> policies_;
  std::vector<Role> roles_;
  /// Indexes of policies, by the text before any wildcard in their tables, or else in their databases.
  std::unordered_map<std::string, std::vector<std::size_t>> by_start_;
};

}  // namespace dipper::security::ranger
