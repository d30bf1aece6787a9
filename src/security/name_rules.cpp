#include "security/name_rules.h"

#include <fmt/format.h>
#include <unicode/regex.h>

#include <utility>

#include "common/config/hadoop_settings.h"
#include "common/error.h"
#include "common/strings/text.h"

namespace dipper::security {
namespace {

constexpr std::string_view kRulesKey = "hadoop.security.auth_to_local";

Error bad_rule(std::string_view text) {
  return {ErrorCode::InvalidArgument, fmt::format("{} is not valid at {}", kRulesKey, excerpt(text)),
          Hint{"a rule is DEFAULT, or such as RULE:[2:$1@$0](.*@CORP)s/@.*///L"}};
}

/// ICU reads patterns and replacements as Java does.
class Matcher {
 public:
  Matcher(const std::string& pattern, const std::string& text)
      : text_(icu::UnicodeString::fromUTF8(text)), matcher_(icu::UnicodeString::fromUTF8(pattern), text_, 0, status_) {
    if (U_FAILURE(status_) != 0) throw bad_rule(pattern);
  }

  bool matches() { return matcher_.matches(status_) != 0; }
  std::string replace(const std::string& with, bool all) {
    const icu::UnicodeString replacement = icu::UnicodeString::fromUTF8(with);
    std::string result;
    (all ? matcher_.replaceAll(replacement, status_) : matcher_.replaceFirst(replacement, status_))
        .toUTF8String(result);
    return U_FAILURE(status_) != 0 ? throw bad_rule(with) : result;
  }

 private:
  UErrorCode status_ = U_ZERO_ERROR;
  icu::UnicodeString text_;
  icu::RegexMatcher matcher_;
};

/// Empty if it names a part that is not there.
std::optional<std::string> formatted(std::string_view format, const std::vector<std::string>& parts) {
  std::string text;
  for (std::size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '$') {
      text += format[at];
      continue;
    }
    const std::size_t index = parse_number<std::size_t>(format.substr(++at, 1)).value_or(parts.size());
    if (index >= parts.size()) return std::nullopt;
    text += parts[index];
  }
  return text;
}

}  // namespace

NameRules::NameRules(const Properties& settings, std::string default_realm)
    : default_realm_(std::move(default_realm)),
      is_strict_(choice_property(settings, "hadoop.security.auth_to_local.mechanism", {"hadoop", "mit"}) == 0) {
  const std::string all = text_setting(settings, kRulesKey, "DEFAULT");
  for (std::string_view text = all; !text.empty(); text = trim(text)) rules_.push_back(take_rule(text));
}

NameRules::Rule NameRules::take_rule(std::string_view& text) {
  const std::string_view whole = text;
  const auto accept = [&](std::string_view start) {
    const bool found = text.starts_with(start);
    if (found) text.remove_prefix(start.size());
    return found;
  };
  const auto until = [&](char end) {
    const std::size_t size = text.find(end);
    if (size == std::string_view::npos) throw bad_rule(whole);
    return std::string(std::exchange(text, text.substr(size + 1)).substr(0, size));
  };
  Rule rule;
  if (accept("DEFAULT")) return rule;
  if (!accept("RULE:[")) throw bad_rule(whole);
  rule.components = parse_number<std::uint8_t>(until(':')).value_or(0);
  rule.format = until(']');
  if (rule.components == 0 || !formatted(rule.format, std::vector<std::string>(rule.components + 1))) {
    throw bad_rule(whole);
  }
  if (accept("(")) Matcher(rule.filter.emplace(until(')')), "").matches();
  if (accept("s/")) {
    Matcher(rule.from.emplace(until('/')), "").matches();
    rule.to = until('/');
    rule.replaces_all = accept("g");
  }
  accept("/");
  rule.lowers = accept("L");
  return rule;
}

std::optional<std::string> NameRules::apply(const Rule& rule, const std::vector<std::string>& parts) const {
  if (rule.components == 0) return parts[0] == default_realm_ ? std::optional(parts[1]) : std::nullopt;
  if (rule.components != parts.size() - 1) return std::nullopt;
  std::string name = formatted(rule.format, parts).value_or("");
  if (rule.filter && !Matcher(*rule.filter, name).matches()) return std::nullopt;
  if (rule.from) name = Matcher(*rule.from, name).replace(rule.to, rule.replaces_all);
  return rule.lowers ? lower(name) : name;
}

std::string NameRules::user_of(const std::string& principal) const {
  const auto refusal = [&](std::string_view why) {
    return Error(ErrorCode::Denied, fmt::format("the principal {} {}", excerpt(principal), why),
                 Hint{fmt::format("the server's {} maps principals to users", kRulesKey)});
  };
  const std::vector<std::string_view> halves = split(principal, '@');
  std::vector<std::string> parts{std::string(halves.size() == 2 ? halves[1] : "")};
  for (const std::string_view component : split(halves[0], '/')) parts.emplace_back(component);
  // An escaped separator would make one principal read as another.
  if (halves.size() > 2 || parts.size() > 3 || principal.find('\\') != std::string::npos) {
    throw refusal("has too many parts");
  }
  if (halves.size() == 1 && parts.size() == 2) return principal;
  for (const Rule& rule : rules_) {
    const std::optional<std::string> name = apply(rule, parts);
    if (!name) continue;
    if (is_strict_ && name->find_first_of("@/") != std::string::npos) throw refusal("maps to a name with @ or /");
    return *name;
  }
  return is_strict_ ? throw refusal("matches no rule") : principal;
}

}  // namespace dipper::security
