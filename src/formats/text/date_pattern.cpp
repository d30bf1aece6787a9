#include "formats/text/date_pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "common/error.h"
#include "common/strings/text.h"
#include "common/types/calendar.h"

namespace dipper::formats {
namespace {

using Part = DatePattern::Part;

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

std::string name_of_width(std::string_view name, int count) {
  return std::string(count == 4 ? name : name.substr(0, count == 5 ? 1 : 3));
}

std::string year_text(int year, int count) {
  if (count == 2) return fmt::format("{:02}", std::abs(year) % 100);
  const std::string digits = fmt::format("{:0{}}", std::abs(year), count);
  if (year < 0) return "-" + digits;
  return count >= 4 && std::cmp_greater(digits.size(), count) ? "+" + digits : digits;
}

std::string offset_text(const Part& part, std::int64_t micros) {
  const std::int64_t minutes = std::abs(micros) / calendar::kMicrosPerMinute;
  const char sign = micros < 0 ? '-' : '+';
  if (part.letter == 'O' || (part.letter == 'Z' && part.count == 4)) {
    if (minutes == 0) return "GMT";
    if (part.count == 1 && minutes % 60 == 0) return fmt::format("GMT{}{}", sign, minutes / 60);
    return fmt::format("GMT{}{:0{}}:{:02}", sign, minutes / 60, part.count == 1 ? 1 : 2, minutes % 60);
  }
  if (minutes == 0 && (part.letter == 'X' || (part.letter == 'Z' && part.count == 5))) return "Z";
  if (part.letter != 'Z' && part.count == 1 && minutes % 60 == 0) return fmt::format("{}{:02}", sign, minutes / 60);
  const bool colon = part.count == 5 || (part.letter != 'Z' && part.count == 3);
  return fmt::format("{}{:02}{}{:02}", sign, minutes / 60, colon ? ":" : "", minutes % 60);
}

std::int64_t field_number(char letter, std::int64_t local, const calendar::DateTime& time) {
  const std::int64_t days = calendar::day_of(local);
  const calendar::Date& date = time.date;
  switch (letter) {
    case 'D':
      return days - calendar::Date{date.year, 1, 1}.days() + 1;
    case 'M':
    case 'L':
      return date.month;
    case 'd':
      return date.day;
    case 'Q':
    case 'q':
      return (date.month + 2) / 3;
    case 'w':
      return calendar::us_week(days).number;
    case 'W':
      return (date.day + calendar::weekday(days - date.day + 1) + 6) / 7;
    case 'e':
    case 'c':
      return calendar::weekday(days) + 1;
    case 'F':
      return ((date.day - 1) % 7) + 1;
    case 'h':
      return ((time.hour + 11) % 12) + 1;
    case 'K':
      return time.hour % 12;
    case 'k':
      return time.hour == 0 ? 24 : time.hour;
    case 'H':
      return time.hour;
    case 'm':
      return time.minute;
    case 's':
      return time.second;
    case 'n':
      return time.micro * std::int64_t{1000};
    case 'A':
      return calendar::floor_mod(local, calendar::kMicrosPerDay) / 1000;
    default:
      return calendar::floor_mod(local, calendar::kMicrosPerDay) * 1000;
  }
}

std::string field_text(const Part& part, std::int64_t instant, const TimeZone& zone, std::int64_t local,
                       const calendar::DateTime& time) {
  const auto& [letter, count, literal] = part;
  const int year = time.date.year;
  const auto is_one_of = [&](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
  if (letter == 'E' || (count >= 3 && is_one_of("ec"))) {
    return name_of_width(weekday_name(calendar::weekday(calendar::day_of(local))), count);
  }
  if (count >= 3 && is_one_of("ML")) return name_of_width(month_name(time.date.month - 1), count);
  if (count >= 3 && is_one_of("Qq")) {
    const int quarter = (time.date.month + 2) / 3;
    return count == 3 ? fmt::format("Q{}", quarter)
                      : fmt::format("{} quarter", std::array{"1st", "2nd", "3rd", "4th"}.at(quarter - 1));
  }
  if (is_one_of("OXxZ")) return offset_text(part, local - instant);
  switch (letter) {
    case 'G':
      return year > 0 ? "AD" : "BC";
    case 'u':
      return year_text(year, count);
    case 'y':
      return year_text(year > 0 ? year : 1 - year, count);
    case 'Y':
      return year_text(calendar::us_week(calendar::day_of(local)).year, count);
    case 'a':
      return time.hour < 12 ? "AM" : "PM";
    case 'S':
      return fmt::format("{:06}000", time.micro).substr(0, count);
    case 'V':
      return zone.name();
    case 'z':
      return zone.display_name(instant, count == 4);
    default:
      return fmt::format("{:0{}}", field_number(letter, local, time), count);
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

std::string DatePattern::format(std::int64_t instant, const TimeZone& zone) const {
  const std::int64_t local = zone.to_local(instant);
  const auto time = calendar::DateTime::of(local);
  std::string text;
  for (const Part& part : parts_) {
    text += is_letter(part.letter) ? field_text(part, instant, zone, local, time) : part.literal;
  }
  return text;
}

}  // namespace dipper::formats
