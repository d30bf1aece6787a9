#include "formats/text/date_pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/error.h"
#include "common/strings/text.h"

namespace dipper::formats {
namespace {

constexpr std::string_view kLetters = "GuyYDMLdQqwWEecFahKkHmsSAnNVzOXxZ";

[[noreturn]] void refuse(std::string_view pattern, std::string_view reason) {
  throw Error(ErrorCode::InvalidArgument, fmt::format("the date pattern {} {}", excerpt(pattern), reason),
              Hint{"use Java's letters, as in yyyy-MM-dd HH:mm:ss, and put other letters in single quotes"});
}

/// Takes text in single quotes, in which two of them stand for one.
std::string take_quoted(std::string_view pattern, std::size_t& at) {
  std::string text;
  while (true) {
    const std::size_t end = pattern.find('\'', at + 1);
    if (end == std::string_view::npos) refuse(pattern, "has an unclosed quote");
    text += pattern.substr(at + 1, end - at - 1);
    at = end + 1;
    if (!pattern.substr(at).starts_with('\'')) return text.empty() ? "'" : text;
    text += '\'';
  }
}

}  // namespace

std::string_view weekday_name(int index) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"});
  return kNames.at(index);
}

std::string_view month_name(int index) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July", "August",
                                       "September", "October", "November", "December"});
  return kNames.at(index);
}

DatePattern::DatePattern(std::string_view pattern) {
  for (std::size_t at = 0; at < pattern.size();) {
    const char c = pattern[at];
    if (c == '\'') {
      parts_.push_back({.literal = take_quoted(pattern, at)});
    } else if (is_letter(c)) {
      const std::size_t count = std::min(pattern.find_first_not_of(c, at), pattern.size()) - at;
      if (kLetters.find(c) == std::string_view::npos) refuse(pattern, fmt::format("has the unknown letter {}", c));
      if (count > 9) refuse(pattern, fmt::format("repeats {} too often", c));
      parts_.push_back({c, static_cast<int>(count)});
      at += count;
    } else {
      parts_.push_back(c == '[' || c == ']' ? Part{c} : Part{.literal = std::string(1, c)});
      ++at;
    }
  }
}

}  // namespace dipper::formats
