// Replaces the variables in a statement.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "common/strings/text.h"
#include "execution/settings.h"
#include "hiveql/limits.h"
#include "settings/queries.h"

namespace dipper::execution {
namespace {

constexpr std::string_view kEnvironmentPrefix = "env:";

/// With a `*` for each byte of a secret's value. A reference there must stay one, or the secret would be stored.
std::string without_secrets(std::string_view statement) {
  if (statement.find(kEnvironmentPrefix) == std::string_view::npos) return std::string(statement);
  std::string text(statement);
  std::ranges::replace(text, '$', '_');
  return hide_secrets(std::move(text));
}

}  // namespace

/// Expands references from the inside out, so that one may build another's name.
class Settings::Substitution {
 public:
  explicit Substitution(const Settings& settings) : settings_(settings) {}

  std::string expand(std::string_view text) {
    std::string result;
    std::vector<std::size_t> openings;
    const bool has_environment = depth_ == 0 && settings_.starting_secrets_ == Secrets::OwnWithEnvironment;
    const std::string outside_secrets = has_environment ? without_secrets(text) : "";
    for (const char& c : text) {
      result += c;
      if (result.ends_with("${")) openings.push_back(result.size() - 2);
      if (c != '}' || openings.empty()) continue;
      const std::string_view name =
          std::string_view(result).substr(openings.back() + 2, result.size() - openings.back() - 3);
      std::optional<std::string> value = value_of(name);
      if (name.starts_with(kEnvironmentPrefix) && has_environment && outside_secrets[&c - text.data()] == c) {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment once threads run.
        if (const char* found = std::getenv(std::string(name.substr(kEnvironmentPrefix.size())).c_str())) value = found;
      }
      if (value) result.replace(openings.back(), std::string::npos, *value);
      openings.pop_back();
    }
    return result;
  }

 private:
  std::optional<std::string> value_of(std::string_view name) {
    constexpr std::size_t kMaxDepth = 40;
    constexpr std::size_t kMaxNameBytes = 1000;
    if (name.size() > kMaxNameBytes) return std::nullopt;
    auto value = settings_.find(std::string(kVariablePrefix).append(name));
    if (!value) value = settings_.find(name);
    if (!value) return std::nullopt;
    if (settings_.starting_secrets_ == Secrets::Withheld &&
        value == find_property(*settings_.starting_, normal_key(name))) {
      value = printable_value(name, *value);
    }
    if (depth_ == kMaxDepth) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("the variable {} refers to itself, or is nested over {} deep", excerpt(name), kMaxDepth));
    }
    bytes_ += value->size() + 1;
    if (bytes_ > 2 * hiveql::kMaxStatementBytes) throw hiveql::statement_too_long();
    ++depth_;
    value = expand(*value);
    --depth_;
    return value;
  }

  const Settings& settings_;
  std::size_t depth_ = 0;
  std::size_t bytes_ = 0;
};

std::string Settings::substitute(std::string_view text) const {
  return settings::kSubstitute.read(values_) ? Substitution(*this).expand(text) : std::string(text);
}

}  // namespace dipper::execution
