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
  /// If this is an index into `path`, only a policy that names that element literally can allow the request.
  std::size_t spelled_level = SIZE_MAX;
};

/// The pointers live as long as the engine.
struct Verdict {
  bool is_allowed = false;
  /// Null if no policy decided.
  const Policy* policy = nullptr;
  /// The chosen item of a mask or row filter policy.
  const Item* item = nullptr;
};

/// Decides as Ranger's plug-in does. Thread-safe.
class Engine {
 public:
  /// An engine that denies everything.
  Engine() = default;
  /// If `roles` is absent, a policy that names a role cannot be evaluated.
  Engine(std::vector<Policy> policies, std::optional<std::vector<Role>> roles);

  [[nodiscard]] const std::vector<Policy>& policies() const { return policies_; }
  [[nodiscard]] std::set<std::string> roles_of(const std::string& user, const std::set<std::string>& groups) const;

  [[nodiscard]] Verdict decide(const Request& request, std::string_view access) const;
  /// Whether any access is allowed, to the path or to something below it.
  [[nodiscard]] Verdict decide_any(const Request& request) const;
  /// Chooses a column's mask or a table's row filter. The verdict's item is null if none applies.
  [[nodiscard]] Verdict choose(const Request& request, Policy::Kind kind) const;

 private:
  enum class Match : std::uint8_t { None, Below, Same };
  using Matches = std::vector<std::pair<const Policy*, Match>>;

  /// `candidates` and `matching` return policies in the order of evaluation.
  [[nodiscard]] std::vector<std::size_t> candidates(const std::vector<std::string>& path) const;
  [[nodiscard]] Matches matching(const Request& request, Policy::Kind kind) const;
  static Match match(const Resource& resource, const Request& request, bool is_obstacle);
  static Verdict decide(const Matches& matches, const Request& request, std::string_view access, bool looks_below);

  std::vector<Policy> policies_;
  std::vector<Role> roles_;
  /// Indexes into `policies_`, keyed by the literal prefix of a policy's table pattern, or else its database pattern.
  std::unordered_map<std::string, std::vector<std::size_t>> by_start_;
};

}  // namespace dipper::security::ranger
