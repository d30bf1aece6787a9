#include "common/config/properties.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "common/config/property_file.h"
#include "common/error.h"
#include "common/strings/text.h"

namespace dipper {
namespace {

Error invalid(std::string_view key, std::string_view value, const std::string& expected) {
  return {ErrorCode::InvalidArgument, fmt::format("{} is not a valid value for {}", excerpt(value), key),
          Hint{"use " + expected}};
}

constexpr std::string_view kQuotes = "'\"";

/// Hides a value unless it only refers to a secret, and returns where it ends. One in quotes goes on past a quote that
/// no `,`, `)` or space follows, which its writer forgot to escape.
std::size_t blot_value(std::string& statement, std::size_t start, bool takes_rest) {
  const bool quoted = !takes_rest && kQuotes.find(statement[start]) != std::string_view::npos;
  const std::size_t first = quoted ? start + 1 : start;
  std::size_t end = quoted ? first : std::min(takes_rest ? SIZE_MAX : statement.find('\n', start), statement.size());
  for (bool escaped = false; quoted && end < statement.size(); ++end) {
    const char next = statement[end + 1];
    if (!escaped && statement[end] == statement[start] &&
        (is_space(next) || next == ',' || next == ')' || next == ';' || next == 0)) {
      break;
    }
    escaped = !escaped && statement[end] == '\\';
  }
  const std::span value = std::span(statement).subspan(first, end - first);
  if (!is_reference(trim({value.data(), value.size()}, "; \t\n"))) {
    std::ranges::replace_if(value, [](char c) { return c != '\n'; }, '*');
  }
  return end;
}

}  // namespace

std::optional<std::string> find_property(const Properties& properties, std::string_view key) {
  const auto found = properties.find(key);
  return found == properties.end() ? std::nullopt : std::optional(found->second);
}

bool boolean_property(const Properties& properties, std::string_view key, bool otherwise) {
  return properties.contains(key) ? choice_property(properties, key, {"true", "false"}) == 0 : otherwise;
}

std::int64_t integer_property(const Properties& properties, std::string_view key, std::int64_t otherwise,
                              std::int64_t least, std::int64_t most) {
  const auto text = find_property(properties, key);
  if (!text) return otherwise;
  const auto number = parse_number<std::int64_t>(trim(*text));
  if (!number || *number < least || *number > most) {
    throw invalid(key, *text, fmt::format("a whole number from {} to {}", least, most));
  }
  return *number;
}

std::size_t choice_property(const Properties& properties, std::string_view key,
                            const std::vector<std::string_view>& choices) {
  const auto text = find_property(properties, key);
  if (!text) return 0;
  const auto found =
      std::ranges::find_if(choices, [&](std::string_view choice) { return equals_ignoring_case(choice, trim(*text)); });
  if (found == choices.end()) throw invalid(key, *text, fmt::format("one of {}", fmt::join(choices, ", ")));
  return found - choices.begin();
}

bool holds_secret(std::string_view key) {
  constexpr std::array kMarks{"password", "secret",    "jaas.config", "token",         "keystore.key",
                              "key.pem",  "user.info", "access.key",  "encryption.key"};
  const std::string name = lower(key);
  if (const std::size_t catalog = name.find("iceberg.catalog."); catalog != std::string::npos) {
    if (name.ends_with(".credential") || name.find(".header.", catalog) != std::string::npos) return true;
  }
  return !name.ends_with(".endpoint.url") &&
         std::ranges::any_of(kMarks, [&](const char* mark) { return name.find(mark) != std::string::npos; });
}

bool has_secret(const Properties& properties) {
  return std::ranges::any_of(properties,
                             [](const auto& entry) { return holds_secret(entry.first) && !entry.second.empty(); });
}

std::string printable_value(std::string_view key, const std::string& value) {
  return holds_secret(key) && !value.empty() && !is_reference(value) ? "[hidden]" : value;
}

std::string hide_secrets(std::string statement) {
  constexpr std::string_view kBreaks = " \t\r\n,()='\"`";
  // SET takes the rest of its text as it stands.
  const bool is_set = equals_ignoring_case(trim(trim(statement).substr(0, 4)), "set");
  for (std::size_t at = 0; (at = statement.find_first_not_of(kBreaks, at)) != std::string::npos;) {
    const std::size_t key_end = std::min(statement.find_first_of(kBreaks, at), statement.size());
    const std::string key = statement.substr(at, key_end - at);
    at = key_end;
    if (!holds_secret(key)) continue;
    const bool is_quoted = at < statement.size() && kQuotes.find(statement[at]) != std::string_view::npos;
    std::size_t start = statement.find_first_not_of(kWhitespace, is_quoted ? at + 1 : at);
    const bool is_assigned = start != std::string::npos && statement[start] == '=';
    // A property's value is a secret even where its `=` has been mistyped.
    if (!is_assigned && (!is_quoted || key.find('.') == std::string::npos)) continue;
    start = statement.find_first_not_of(" \t\r\n=:", start);
    if (start == std::string::npos || (!is_assigned && kQuotes.find(statement[start]) == std::string_view::npos)) {
      continue;
    }
    at = blot_value(statement, start, is_set);
  }
  return statement;
}

}  // namespace dipper
