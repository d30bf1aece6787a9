// LIKE, and functions of regular expressions.
#include <algorithm>

#include "common/strings/utf8.h"
#include "engine/functions/call.h"
#include "engine/functions/families.h"
#include "engine/functions/repeating.h"
#include "engine/functions/rowwise.h"
#include "formats/text/regex.h"
#include "formats/vectors/cells.h"

namespace dipper::engine {
namespace {

using std::string_view;

/// Only the latest `%` is ever tried again, so the work is at most the product of the two lengths.
bool like(string_view text, string_view pattern) {
  std::optional<std::pair<string_view, string_view>> retry;
  while (!text.empty()) {
    const bool escaped = pattern.starts_with("\\%") || pattern.starts_with("\\_");
    if (pattern.starts_with('%')) {
      pattern.remove_prefix(1);
      retry = {text, pattern};
    } else if (pattern.starts_with('_')) {
      pattern.remove_prefix(1);
      text.remove_prefix(utf8::prefix(text, 1).size());
    } else if (!pattern.empty() && pattern[escaped ? 1 : 0] == text[0]) {
      pattern.remove_prefix(escaped ? 2 : 1);
      text.remove_prefix(1);
    } else if (retry) {
      retry->first.remove_prefix(utf8::prefix(retry->first, 1).size());
      std::tie(text, pattern) = *retry;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%') == string_view::npos;
}

Typed bind_like(Binding& call) {
  const bool only_percents =
      call.arguments[1].is_known() && call.known(1).text().find_first_of("_\\") == std::string::npos;
  return only_percents ? call.sql("({} LIKE {})", Kind::Boolean) : call.kernel(Kind::Boolean);
}

Typed bind_like_list(Binding& list) {
  return with_first_repeated(std::move(list.arguments), [&](const std::vector<Typed>& operands) {
    std::vector<Typed> tests;
    for (const Typed& pattern : std::span(operands).subspan(1)) {
      tests.push_back(call("like", {operands[0], pattern}, list.dialect));
    }
    return call(list.name == "likeany" ? "or" : "and", std::move(tests), list.dialect);
  });
}

/// Refuses a constant pattern that is not valid at once, with its place in the statement.
Typed bind_regex(Binding& call) {
  if (call.arguments[1].is_known()) formats::Regex{call.known(1).text()};
  return call.kernel(call.result);
}

std::optional<string_view> extract(string_view text, formats::Regex& regex, std::int64_t group) {
  return regex.find(text) ? regex.group(group) : "";
}

using Parts = std::vector<string_view>;

const Parts& split_text(string_view text, formats::Regex& regex, Parts& parts) {
  regex.split(text, parts);
  return parts;
}

/// The position counts from 1.
std::optional<string_view> split_part(string_view text, formats::Regex& regex, std::int64_t position, Parts& parts) {
  regex.split(text, parts, position + 1);
  return position <= std::ssize(parts) ? std::optional(parts[position - 1]) : std::nullopt;
}

string_view replace_matches(string_view text, formats::Regex& regex, string_view replacement, std::string& out) {
  regex.replace_all(text, replacement, max_value_bytes(), out);
  check_value_size(out.size());
  return out;
}

void to_map(string_view text, formats::Regex& between_entries, formats::Regex& after_key, Slot result, Parts& entries,
            Parts& parts) {
  formats::MapFiller map(*result.column, result.row);
  between_entries.split(text, entries);
  for (const string_view entry : entries) {
    parts.clear();
    after_key.split(entry, parts, 2);
    const auto [item, is_new] = map.entry(parts[0]);
    formats::ColumnWriter& values = result.column->child(1);
    if (is_new) result.column->child(0).set_text(item, parts[0]);
    parts.size() > 1 ? values.set_text(item, parts[1]) : values.set_null(item);
  }
}

}  // namespace

Functions pattern_functions() {
  return {
      {"like",
       "`text LIKE pattern`: `%` is any text, `_` is one character, and a backslash makes either plain.",
       {infallible({"(string text, string pattern) -> boolean", bind_like, rowwise<like>()})}},
      {"likeany likeall",
       "`text LIKE ANY (...)` and `text LIKE ALL (...)`.",
       {{"(string text, string pattern, string more...) -> boolean", bind_like_list}}},
      {"rlike regexp",
       "Whether a regular expression matches anywhere in the text. An empty one matches nothing.",
       {{"(string text, string regex) -> boolean", bind_regex,
         rowwise([](string_view text, formats::Regex& regex) { return !regex.empty() && regex.find(text); })}}},
      {"regexp_extract",
       "A group of the first match, or an empty text if there is none.",
       {{"(string text, string regex, int group = 1) -> string", bind_regex, slicing(extract)}}},
      {"regexp_replace",
       "With every match replaced. `$1` stands for a group.",
       {{"(string text, string regex, string replacement) -> string", bind_regex, rowwise<replace_matches>()}}},
      {"split",
       "The parts between the matches of a regular expression.",
       {{"(string text, string regex) -> array<string>", bind_regex, slicing(split_text)}}},
      {"$split_part", "", {{"(string text, string regex, int position) -> string", slicing<split_part>()}}},
      {"str_to_map",
       "A map from text, split by two regular expressions.",
       {{"(string text, string between_entries = ',', string after_key = ':') -> map<string,string>", bind_regex,
         rowwise(to_map)}}},
  };
}

}  // namespace dipper::engine
