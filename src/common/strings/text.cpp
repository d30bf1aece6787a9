#include "common/strings/text.h"

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "common/strings/characters.h"
#include "common/strings/utf8.h"

namespace dipper {
namespace {

char lower_ascii(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// For a few characters, a loop takes less time than the call in `find`.
bool is_among(char c, std::string_view characters) { return std::ranges::find(characters, c) != characters.end(); }

std::string recased(std::string_view text, std::string_view (*into)(std::string_view, std::string&)) {
  std::string result;
  utf8::is_ascii(text) ? into(text, result) : into(utf8::repair(text), result);
  return result;
}

}  // namespace

std::string lower(std::string_view text) { return recased(text, utf8::lower_into); }
std::string upper(std::string_view text) { return recased(text, utf8::upper_into); }

bool equals_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, lower_ascii, lower_ascii);
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

std::string_view trim(std::string_view text, std::string_view characters) {
  while (!text.empty() && is_among(text.front(), characters)) text.remove_prefix(1);
  return trim_end(text, characters);
}

std::string_view trim_end(std::string_view text, std::string_view characters) {
  while (!text.empty() && is_among(text.back(), characters)) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    parts.push_back(text.substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string in_quotes(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  quoted += quote;
  return quoted;
}

std::string to_hex(std::string_view bytes) {
  std::string digits(2 * bytes.size(), '\0');
  utf8::write_hex(digits.data(), bytes);
  return digits;
}

std::optional<std::string> from_hex(std::string_view digits) {
  if (digits.size() % 2 != 0 || digits.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) {
    return std::nullopt;
  }
  return boost::algorithm::unhex(std::string(digits));
}

LinePlace place_in(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const std::size_t line_start = before.rfind('\n') + 1;
  return {static_cast<std::size_t>(std::ranges::count(before, '\n')), utf8::length(before.substr(line_start)),
          line_start};
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kCharacters = 80;
  const std::string_view shown = utf8::prefix(text, kCharacters);
  return fmt::format("{:?}{}", shown, shown.size() < text.size() ? "..." : "");
}

std::size_t edit_distance(std::u32string_view left, std::u32string_view right) {
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char32_t c : left) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= right.size(); ++j) {
      const std::size_t substitution = diagonal + (c == right[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({row[j] + 1, row[j - 1] + 1, substitution});
    }
  }
  return row.back();
}

Hint suggest(std::string_view name, const std::vector<std::string>& candidates, std::string otherwise) {
  constexpr std::size_t kLongestCompared = 256;
  const auto comparable = [](std::string_view text) { return utf8::decode(lower(text.substr(0, kLongestCompared))); };
  const std::u32string wanted = comparable(name);
  std::size_t best = std::max<std::size_t>(2, wanted.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(wanted, comparable(candidate));
    if (distance < best && distance < wanted.size()) {
      best = distance;
      otherwise = fmt::format("did you mean '{}'?", candidate);
    }
  }
  return Hint{std::move(otherwise)};
}

}  // namespace dipper
