#include "formats/text/date_printer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "formats/text/date_pattern.h"
#include "formats/text/digit_pairs.h"

// Each function that writes returns the end of its text.
namespace dipper::formats {
namespace {

/// The most bytes that one field takes, unless it names a zone.
constexpr std::size_t kMaxField = 16;

/// One time, in the forms that fields are taken from.
struct Moment {
  std::int64_t local;
  std::int64_t offset;
  calendar::DateTime time;

  [[nodiscard]] std::int64_t days() const { return calendar::day_of(local); }
  [[nodiscard]] std::int64_t micro_of_day() const { return calendar::floor_mod(local, calendar::kMicrosPerDay); }
};

char* write_text(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

char* write_wide_number(char* out, std::uint64_t number, int least_digits) {
  const fmt::format_int digits(number);
  out = std::fill_n(out, std::max(least_digits - static_cast<int>(digits.size()), 0), '0');
  return write_text(out, {digits.data(), digits.size()});
}

inline char* write_number(char* out, std::uint64_t number, int least_digits) {
  if (number >= 100 || least_digits > 2) return write_wide_number(out, number, least_digits);
  const int spare = least_digits == 1 && number < 10 ? 1 : 0;
  return write_pair(out, number * (1 + (9 * spare))) - spare;
}

/// Every name has at least three letters.
char* write_name(char* out, std::string_view name, int count) {
  if (count == 4) return write_text(out, name);
  std::copy_n(name.begin(), 3, out);
  return out + (count == 5 ? 1 : 3);
}

inline char* write_year(char* out, int year, int count) {
  if (count == 4 && year >= 0 && year <= 9999) return write_two_pairs(out, year);
  if (count == 2) return write_pair(out, std::abs(year) % 100);
  if (year < 0 || (count >= 4 && std::cmp_greater(fmt::format_int(year).size(), count))) *out++ = year < 0 ? '-' : '+';
  return write_wide_number(out, std::abs(year), count);
}

char* write_quarter(char* out, int quarter, int count) {
  static constexpr auto kOrdinals = std::to_array<std::string_view>({"1st", "2nd", "3rd", "4th"});
  if (count < 3) return write_number(out, quarter, count);
  if (count == 3) return write_number(write_text(out, "Q"), quarter, 1);
  return write_text(write_text(out, kOrdinals.at(quarter - 1)), " quarter");
}

char* write_offset(char* out, char letter, int count, std::int64_t micros) {
  const std::int64_t minutes = std::abs(micros) / calendar::kMicrosPerMinute;
  const bool from_gmt = letter == 'O' || (letter == 'Z' && count == 4);
  if (from_gmt) out = write_text(out, "GMT");
  if (minutes == 0 && from_gmt) return out;
  if (minutes == 0 && (letter == 'X' || (letter == 'Z' && count == 5))) return write_text(out, "Z");
  *out++ = micros < 0 ? '-' : '+';
  out = write_number(out, minutes / 60, from_gmt && count == 1 ? 1 : 2);
  if (letter != 'Z' && count == 1 && minutes % 60 == 0) return out;
  if (from_gmt || count == 5 || (letter != 'Z' && count == 3)) *out++ = ':';
  return write_pair(out, minutes % 60);
}

/// The number that a seldom used letter stands for.
std::int64_t rare_number(char letter, const Moment& at) {
  const calendar::Date& date = at.time.date;
  switch (letter) {
    case 'D':
      return at.days() - calendar::Date{date.year, 1, 1}.days() + 1;
    case 'w':
      return calendar::us_week(at.days()).number;
    case 'W':
      return (date.day + calendar::weekday(at.days() - date.day + 1) + 6) / 7;
    case 'F':
      return ((date.day - 1) % 7) + 1;
    case 'K':
      return at.time.hour % 12;
    case 'k':
      return at.time.hour == 0 ? 24 : at.time.hour;
    case 'n':
      return at.time.micro * std::int64_t{1000};
    case 'A':
      return at.micro_of_day() / 1000;
    default:
      return at.micro_of_day() * 1000;
  }
}

inline char* write_field(char* out, char letter, int count, const Moment& at) {
  const calendar::Date& date = at.time.date;
  switch (letter) {
    case 0:
      return out;
    case 'G':
      return write_text(out, date.year > 0 ? "AD" : "BC");
    case 'u':
      return write_year(out, date.year, count);
    case 'y':
      return write_year(out, date.year > 0 ? date.year : 1 - date.year, count);
    case 'Y':
      return write_year(out, calendar::us_week(at.days()).year, count);
    case 'Q':
    case 'q':
      return write_quarter(out, (date.month + 2) / 3, count);
    case 'M':
    case 'L':
      return count < 3 ? write_number(out, date.month, count) : write_name(out, month_name(date.month - 1), count);
    case 'd':
      return write_number(out, date.day, count);
    case 'E':
    case 'e':
    case 'c':
      if (letter != 'E' && count < 3) return write_number(out, calendar::weekday(at.days()) + 1, count);
      return write_name(out, weekday_name(calendar::weekday(at.days())), count);
    case 'a':
      out[0] = at.time.hour < 12 ? 'A' : 'P';
      return write_text(out + 1, "M");
    case 'h':
      return write_number(out, ((at.time.hour + 11) % 12) + 1, count);
    case 'H':
      return write_number(out, at.time.hour, count);
    case 'm':
      return write_number(out, at.time.minute, count);
    case 's':
      return write_number(out, at.time.second, count);
    case 'S':
      write_text(write_three_pairs(out, at.time.micro), "000");
      return out + count;
    case 'O':
    case 'X':
    case 'x':
    case 'Z':
      return write_offset(out, letter, count, at.offset);
    default:
      return write_number(out, rare_number(letter, at), count);
  }
}

}  // namespace

DatePrinter::DatePrinter(std::string_view pattern) {
  const DatePattern parsed(pattern);
  for (const DatePattern::Part& part : parsed.parts()) {
    if (is_letter(part.letter)) {
      steps_.push_back({part.letter, part.count});
    } else {
      (steps_.empty() ? steps_.emplace_back() : steps_.back()).after += part.literal;
    }
  }
  for (const Step& step : steps_) room_ += kMaxField + step.after.size();
  buffer_.resize(room_);
}

std::string_view DatePrinter::print(std::int64_t instant, const TimeZone& zone) {
  const std::int64_t local = zone.to_local(instant);
  const Moment at{local, local - instant, calendar::DateTime::of(local)};
  char* out = buffer_.data();
  for (const Step& step : steps_) {
    if (step.letter == 'V' || step.letter == 'z') {
      const std::string name = step.letter == 'V' ? zone.name() : zone.display_name(instant, step.count == 4);
      const std::size_t used = out - buffer_.data();
      buffer_.resize(std::max(buffer_.size(), used + name.size() + room_));
      out = write_text(&buffer_[used], name);
    } else {
      out = write_field(out, step.letter, step.count, at);
    }
    if (step.after.size() > 1) {
      out = write_text(out, step.after);
    } else {
      *out = *step.after.c_str();
      out += step.after.size();
    }
  }
  return {buffer_.data(), out};
}

std::string_view DatePrinter::print(std::int64_t time) {
  static const TimeZone kUtc;
  return print(time, kUtc);
}

}  // namespace dipper::formats
