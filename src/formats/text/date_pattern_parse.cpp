// Reads a text by a date pattern.
#include <algorithm>
#include <array>
#include <span>

#include "common/types/calendar.h"
#include "formats/text/date_pattern.h"
#include "formats/text/scanner.h"

namespace dipper::formats {
namespace {

using Part = DatePattern::Part;

/// What has been read so far.
struct Fields {
  Scanner in;
  calendar::DateTime time;
  std::optional<TimeZone> zone;
  bool has_year = false;
  bool has_month = false;
  bool has_day = false;
  bool twelve_hour_clock = false;
  int afternoon = -1;
  int weekday = -1;
  int day_of_year = 0;
};

/// The English names of the months or of the weekdays, which differ in their first three letters.
class Names {
 public:
  Names(std::string_view (*name)(int), int count) : name_(name) {
    for (int index = 0; index < count; ++index) keys_.at(index) = key_of(name(index));
  }

  bool take(Scanner& in, int& index, bool in_full) const {
    if (in.rest().size() < kShort) return false;
    const std::uint32_t key = key_of(in.rest());
    int found = 0;
    for (int at = 0; at < kMost; ++at) found += keys_[at] == key ? at + 1 : 0;
    if (found == 0) return false;
    index = found - 1;
    in.skip(kShort);
    return !in_full || in.accept(name_(index).substr(kShort));
  }

 private:
  static constexpr std::size_t kShort = 3;
  static constexpr int kMost = 12;

  /// The first three letters in lower case. Only a letter's two cases give its bits.
  static std::uint32_t key_of(std::string_view text) {
    const unsigned char* bytes = unsigned_data(text);
    return bytes[0] | (bytes[1] << 8) | (bytes[2] << 16) | 0x20'2020;
  }

  std::string_view (*name_)(int);
  std::array<std::uint32_t, kMost> keys_{};
};

bool take_zone(Fields& fields) {
  const std::string_view rest = fields.in.rest();
  const auto in_name = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view("/_+-:").find(c) != std::string_view::npos;
  };
  const auto size = static_cast<std::size_t>(std::ranges::find_if_not(rest, in_name) - rest.begin());
  fields.zone = TimeZone::find(rest.substr(0, size));
  fields.in.skip(size);
  return fields.zone.has_value();
}

bool take_offset(Fields& fields, const Part& part) {
  const std::string_view start = fields.in.rest();
  if (!fields.in.offset()) return false;
  const std::string_view written = start.substr(0, start.size() - fields.in.rest().size());
  fields.zone = TimeZone::find(written);
  if (written.size() == 1) return part.letter == 'X' || part.count == 5;
  const bool wants_colon = part.count == 5 || (part.letter != 'Z' && part.count == 3);
  return written.size() == (wants_colon ? 6 : 5) || (written.size() == 3 && part.count == 1 && part.letter != 'Z');
}

bool take_hour(Fields& fields, const Part& part) {
  int& hour = fields.time.hour;
  fields.twelve_hour_clock = part.letter == 'h' || part.letter == 'K';
  if (!fields.in.number(hour, part.count, 2)) return false;
  if (hour == (fields.twelve_hour_clock ? 12 : 24) && (part.letter == 'h' || part.letter == 'k')) hour = 0;
  return !fields.twelve_hour_clock || hour < 12;
}

bool take_month(Fields& fields, int count) {
  int& month = fields.time.date.month;
  fields.has_month = true;
  if (count < 3) return fields.in.number(month, count, 2);
  static const Names kMonths(month_name, 12);
  const bool found = kMonths.take(fields.in, month, count == 4);
  ++month;
  return found;
}

bool take_weekday(Fields& fields, int count) {
  static const Names kWeekdays(weekday_name, 7);
  return kWeekdays.take(fields.in, fields.weekday, count == 4);
}

bool take_part(Fields& fields, const Part& part) {
  Scanner& in = fields.in;
  calendar::DateTime& time = fields.time;
  switch (part.letter) {
    case 'y':
    case 'u':
      fields.has_year = in.number(time.date.year, part.count, part.count == 2 ? 2 : 4);
      if (part.count == 2) time.date.year += 2000;
      return fields.has_year;
    case 'M':
    case 'L':
      return take_month(fields, part.count);
    case 'd':
      fields.has_day = true;
      return in.number(time.date.day, part.count, 2);
    case 'D':
      return in.number(fields.day_of_year, part.count, 3) && fields.day_of_year > 0;
    case 'E':
      return take_weekday(fields, part.count);
    case 'a':
      fields.afternoon = in.accept("PM") ? 1 : 0;
      return fields.afternoon == 1 || in.accept("AM");
    case 'H':
    case 'h':
    case 'K':
    case 'k':
      return take_hour(fields, part);
    case 'm':
      return in.number(time.minute, part.count, 2);
    case 's':
      return in.number(time.second, part.count, 2);
    case 'S':
      return in.fraction(time.micro, part.count, part.count);
    case 'X':
    case 'x':
    case 'Z':
      return take_offset(fields, part);
    case 'V':
    case 'z':
    case 'O':
      return take_zone(fields);
    case 'G':
      return in.accept("AD");
    default:
      return false;
  }
}

bool take_literal(Scanner& in, std::string_view text) {
  return (text.size() == 1 && in.accept(text[0])) || in.accept(text);
}

/// Reads all the parts. An optional section that does not match is passed over.
bool take_parts(Fields& fields, std::span<const Part> parts) {
  std::vector<Fields> section_starts;
  int skipped_depth = 0;
  for (const Part& part : parts) {
    if (skipped_depth > 0) {
      skipped_depth += static_cast<int>(part.letter == '[') - static_cast<int>(part.letter == ']');
    } else if (part.letter == '[') {
      section_starts.push_back(fields);
    } else if (part.letter == ']') {
      if (!section_starts.empty()) section_starts.pop_back();
    } else if (!(part.letter == 0 ? take_literal(fields.in, part.literal) : take_part(fields, part))) {
      if (section_starts.empty()) return false;
      fields = section_starts.back();
      section_starts.pop_back();
      skipped_depth = 1;
    }
  }
  return fields.in.done();
}

}  // namespace

std::optional<DatePattern::Parsed> DatePattern::parse(std::string_view text) const {
  Fields fields{Scanner(text)};
  if (!take_parts(fields, parts_)) return std::nullopt;
  calendar::DateTime& time = fields.time;
  if (fields.twelve_hour_clock && fields.afternoon == 1) time.hour += 12;
  if (fields.day_of_year > 0) {
    const int year = time.date.year;
    time.date = calendar::Date::of(calendar::Date{year, 1, 1}.days() + fields.day_of_year - 1);
    if (time.date.year != year) return std::nullopt;
  }
  const bool has_date = fields.has_year && (fields.day_of_year > 0 || (fields.has_month && fields.has_day));
  if (!time.valid() || (has_date && fields.weekday >= 0 && fields.weekday != calendar::weekday(time.date.days()))) {
    return std::nullopt;
  }
  return Parsed{{time.micros(), std::move(fields.zone)}, has_date};
}

}  // namespace dipper::formats
