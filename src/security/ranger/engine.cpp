#include "security/ranger/engine.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "common/strings/text.h"
#include "common/strings/utf8.h"

namespace dipper::security::ranger {
namespace {

// No character is one of these, so a user's name stays text in a pattern.
constexpr char32_t kAnyRun = 0x110000;
constexpr char32_t kAnyOne = 0x110001;

bool fits(std::u32string_view pattern, std::u32string_view name) {
  std::size_t at = 0;
  std::size_t run = SIZE_MAX;
  for (std::size_t next = 0, run_end = 0; next < name.size();) {
    if (at < pattern.size() && pattern[at] == kAnyRun) {
      run = ++at;
      run_end = next;
    } else if (at < pattern.size() && (pattern[at] == kAnyOne || pattern[at] == name[next])) {
      ++at;
      ++next;
    } else if (run == SIZE_MAX) {
      return false;
    } else {
      at = run;
      next = ++run_end;
    }
  }
  return pattern.find_first_not_of(kAnyRun, at) == std::u32string_view::npos;
}

/// What every name that fits the value begins and ends with.
std::string_view plain_start(std::string_view value) { return value.substr(0, value.find_first_of("*?{")); }
std::string_view plain_end(std::string_view value) { return value.substr(value.find_last_of("*?}") + 1); }

bool value_fits(const std::string& value, bool has_wildcards, const std::string& name, const std::string& user) {
  const std::string_view start = plain_start(value);
  if (start.size() == value.size()) return value == name;
  if (!name.starts_with(start) || !name.ends_with(plain_end(value))) return false;
  constexpr std::u32string_view kUser = U"{USER}";
  const std::u32string written = utf8::decode(value);
  std::u32string pattern;
  for (std::size_t at = 0; at < written.size(); ++at) {
    if (written.compare(at, kUser.size(), kUser) == 0) {
      pattern += utf8::decode(lower(user));
      at += kUser.size() - 1;
    } else if (has_wildcards && (written[at] == '*' || written[at] == '?')) {
      pattern += written[at] == '*' ? kAnyRun : kAnyOne;
    } else {
      pattern += written[at];
    }
  }
  return fits(pattern, utf8::decode(name));
}

bool overlap(const std::set<std::string>& left, const std::set<std::string>& right) {
  return std::ranges::any_of(left, [&](const std::string& name) { return right.contains(name); });
}

const Item* first_item(const std::vector<Item>& items, const Request& request, std::string_view access) {
  const auto found = std::ranges::find_if(items, [&](const Item& item) {
    return item.accesses.contains(access) &&
           (item.users.contains(request.user) || item.users.contains("{USER}") || item.groups.contains("public") ||
            (item.users.contains("{OWNER}") && request.user == request.owner) || overlap(item.groups, request.groups) ||
            overlap(item.roles, request.roles));
  });
  return found == items.end() ? nullptr : &*found;
}

bool spells_out(const Policy& policy, const Request& request) {
  const std::size_t at = request.spelled_level;
  return at >= request.path.size() || std::ranges::all_of(policy.resources, [&](const Resource& resource) {
           return at < resource.levels.size() && !resource.levels[at].is_excludes &&
                  std::ranges::count(resource.levels[at].values, request.path[at]) > 0;
         });
}

/// Among equals, Ranger first tries the policy that names the most people.
std::size_t audience(const Policy& policy) {
  constexpr std::size_t kEveryone = 25;
  Item all;
  for (const Item& item : policy.allows) {
    all.users.insert(item.users.begin(), item.users.end());
    all.groups.insert(item.groups.begin(), item.groups.end());
  }
  const bool has_everyone = all.users.contains("{USER}") || all.groups.contains("public");
  return has_everyone ? kEveryone : std::min(all.users.size() + all.groups.size(), kEveryone);
}

std::vector<std::string> index_keys(const Resource& resource) {
  for (std::size_t at = std::min<std::size_t>(resource.levels.size(), 2); at-- > 0;) {
    const Level& level = resource.levels[at];
    std::vector<std::string> starts;
    for (const std::string& value : level.values) starts.emplace_back(plain_start(value));
    if (!level.is_excludes && !starts.empty() && std::ranges::count(starts, "") == 0) return starts;
  }
  return {""};
}

bool names_role(const Policy& policy) {
  return std::ranges::any_of(
      std::array{&policy.allows, &policy.allow_exceptions, &policy.denies, &policy.deny_exceptions},
      [](const std::vector<Item>* items) {
        return std::ranges::any_of(*items, [](const Item& item) { return !item.roles.empty(); });
      });
}

}  // namespace

Engine::Engine(std::vector<Policy> policies, std::optional<std::vector<Role>> roles) {
  std::vector<std::tuple<bool, int, std::size_t, std::string, std::size_t>> order;
  for (Policy& policy : policies) {
    if (!roles && names_role(policy)) policy.obstacle = "roles, which have not been loaded";
    order.emplace_back(policy.obstacle.empty(), -policy.priority, ~audience(policy), policy.name, order.size());
  }
  std::ranges::sort(order);
  for (const auto& place : order) {
    for (const Resource& resource : policies_.emplace_back(std::move(policies[std::get<4>(place)])).resources) {
      for (const std::string& key : index_keys(resource)) by_start_[key].push_back(policies_.size() - 1);
    }
  }
  roles_ = std::move(roles).value_or(std::vector<Role>());
}

std::set<std::string> Engine::roles_of(const std::string& user, const std::set<std::string>& groups) const {
  std::set<std::string> held;
  for (std::size_t before = SIZE_MAX; std::exchange(before, held.size()) != held.size();) {
    for (const auto& [name, members] : roles_) {
      if (members.users.contains(user) || members.groups.contains("public") || overlap(members.groups, groups) ||
          overlap(members.roles, held)) {
        held.insert(name);
      }
    }
  }
  return held;
}

Engine::Match Engine::match(const Resource& resource, const Request& request, bool is_obstacle) {
  const std::vector<std::string>& path = request.path;
  if ((resource.is_of_functions && (path.size() > 1 || is_obstacle)) ||
      (resource.levels.size() < path.size() && !is_obstacle)) {
    return Match::None;
  }
  Match result = Match::Same;
  for (std::size_t at = 0; at < resource.levels.size(); ++at) {
    const Level& level = resource.levels[at];
    if (at >= path.size() && !level.values.empty()) {
      result = Match::Below;
      continue;
    }
    const bool is_listed = level.values.empty() || std::ranges::any_of(level.values, [&](const std::string& value) {
                             return value_fits(value, level.has_wildcards, path[at], request.user);
                           });
    if (is_listed == level.is_excludes) return Match::None;
  }
  return result;
}

std::vector<std::size_t> Engine::candidates(const std::vector<std::string>& path) const {
  std::vector<std::size_t> indexes;
  if (path.size() == 1) {
    indexes.resize(policies_.size());
    std::iota(indexes.begin(), indexes.end(), 0);
    return indexes;
  }
  const auto add = [&](const std::string& start) {
    const auto found = by_start_.find(start);
    if (found != by_start_.end()) std::ranges::copy(found->second, std::back_inserter(indexes));
  };
  add("");
  for (const std::string& name : std::span(path).first(2)) {
    for (std::size_t size = 1; size <= name.size(); ++size) add(name.substr(0, size));
  }
  std::ranges::sort(indexes);
  return indexes;
}

Engine::Matches Engine::matching(const Request& request, Policy::Kind kind) const {
  Matches matches;
  for (const std::size_t index : candidates(request.path)) {
    const Policy& policy = policies_[index];
    // A mask or a filter that cannot be evaluated takes away the access.
    const bool is_obstacle = !policy.obstacle.empty();
    if ((is_obstacle ? Policy::Kind::Access : policy.kind) != kind) continue;
    const auto is_now = [&](const Policy::Period& each) {
      return each.start <= request.time && request.time <= each.end;
    };
    if (!policy.periods.empty() && std::ranges::none_of(policy.periods, is_now)) continue;
    Match best = Match::None;
    for (const Resource& resource : policy.resources) best = std::max(best, match(resource, request, is_obstacle));
    if (best != Match::None) matches.emplace_back(&policy, best);
  }
  return matches;
}

Verdict Engine::decide(const Matches& matches, const Request& request, std::string_view access, bool looks_below) {
  Verdict verdict;
  for (const auto& [policy, how] : matches) {
    if (verdict.is_allowed && policy->priority < verdict.policy->priority) break;
    if (how == Match::Below && (!looks_below || !policy->obstacle.empty())) continue;
    const auto applies = [&](const std::vector<Item>& items, const std::vector<Item>& exceptions) {
      return first_item(items, request, access) != nullptr && first_item(exceptions, request, access) == nullptr;
    };
    const bool denies = !policy->obstacle.empty() || applies(policy->denies, policy->deny_exceptions);
    const bool allows = !denies && applies(policy->allows, policy->allow_exceptions);
    if (how == Match::Same && (denies || (!allows && policy->denies_all_else))) return {false, policy};
    if (allows && !verdict.is_allowed && spells_out(*policy, request)) verdict = {true, policy};
  }
  return verdict;
}

Verdict Engine::decide(const Request& request, std::string_view access) const {
  return decide(matching(request, Policy::Kind::Access), request, access, /*looks_below=*/false);
}

Verdict Engine::decide_any(const Request& request) const {
  const Matches matches = matching(request, Policy::Kind::Access);
  Verdict verdict;
  for (const std::string_view access : kAccesses) {
    if (!verdict.is_allowed) verdict = decide(matches, request, access, /*looks_below=*/true);
  }
  return verdict;
}

Verdict Engine::choose(const Request& request, Policy::Kind kind) const {
  for (const auto& [policy, how] : matching(request, kind)) {
    const Item* item = how == Match::Same ? first_item(policy->allows, request, "select") : nullptr;
    if (item != nullptr && (kind == Policy::Kind::Mask || item->expression)) return {true, policy, item};
  }
  return {};
}

}  // namespace dipper::security::ranger
