#include "formats/text/times.h"

#include <fmt/format.h>

#include <bit>
#include <cstdlib>
#include <cstring>

#include "common/types/calendar.h"
#include "formats/text/digit_pairs.h"
#include "formats/text/scanner.h"

namespace dipper::formats {
namespace {

using calendar::DateTime;

constexpr std::size_t kDateSize = 10;
constexpr std::size_t kTimeSize = 19;

/// Eight bytes of text that should read like `00:00:00`, with any digits and the given separator.
class ThreePairs {
 public:
  ThreePairs(const char* text, std::uint64_t separator) {
    static_assert(std::endian::native == std::endian::little);
    std::memcpy(&digits_, text, sizeof digits_);
    digits_ ^= 0x3030'0030'3000'3030 | (separator * 0x0000'0100'0001'0000);
  }

  /// The sum sets the top bit of a digit over 9, and of a separator that differs.
  [[nodiscard]] bool valid() const {
    return ((digits_ | (digits_ + 0x7676'7F76'767F'7676)) & 0x8080'8080'8080'8080) == 0;
  }
  int operator[](int index) const {
    return static_cast<std::uint8_t>(((digits_ * 10) + (digits_ >> 8)) >> (24 * index));
  }

 private:
  std::uint64_t digits_ = 0;
};

/// Reads `yyyy-MM-dd` from a text that has at least as many bytes.
inline bool read_plain_date(std::string_view text, calendar::Date& date) {
  const ThreePairs pairs(&text[2], '-');
  date = {((text[0] - '0') * 1000) + ((text[1] - '0') * 100) + pairs[0], pairs[1], pairs[2]};
  return pairs.valid() && is_digit(text[0]) && is_digit(text[1]) && date.valid();
}

/// Takes `yyyy-MM-dd HH:mm:ss[.f]`, the usual spelling, in which every digit has a known place. On failure it takes
/// nothing.
inline std::optional<std::int64_t> take_plain_time(Scanner& in) {
  const std::string_view text = in.rest();
  if (text.size() < kTimeSize || (text[kDateSize] != ' ' && text[kDateSize] != 'T')) return std::nullopt;
  const ThreePairs clock(&text[kDateSize + 1], ':');
  DateTime time{{}, clock[0], clock[1], clock[2]};
  if (!clock.valid() || !read_plain_date(text, time.date) || !time.valid()) return std::nullopt;
  in.skip(kTimeSize);
  if (in.accept('.')) in.fraction(time.micro, 0, SIZE_MAX);
  return time.micros();
}

bool take_date(Scanner& in, calendar::Date& date) {
  return in.number(date.year, 1, 4) && in.accept('-') && in.number(date.month, 1, 2) && in.accept('-') &&
         in.number(date.day, 1, 2) && !in.at_digit() && date.valid();
}

bool take_clock(Scanner& in, DateTime& time) {
  if (!in.number(time.hour, 1, 2) || !in.accept(':') || !in.number(time.minute, 1, 2)) return false;
  if (in.accept(':') && (!in.number(time.second, 1, 2) || (in.accept('.') && !in.fraction(time.micro, 0, SIZE_MAX)))) {
    return false;
  }
  return time.valid();
}

/// Java writes a region in brackets after the offset, which alone fixes the instant.
std::string_view zone_name(std::string_view written) {
  const std::size_t bracket = written.ends_with(']') ? written.find('[') : std::string_view::npos;
  return bracket == 0 ? written.substr(1, written.size() - 2) : written.substr(0, bracket);
}

int take_sign(Scanner& in) {
  if (in.accept('-')) return -1;
  in.accept('+');
  return 1;
}

/// `rest` is what follows the time in its text.
std::optional<WrittenTime> with_zone(std::int64_t local, std::string_view rest) {
  if (rest.empty()) return WrittenTime{local};
  auto zone = TimeZone::find(zone_name(trim(rest)));
  return zone ? std::optional(WrittenTime{local, std::move(zone)}) : std::nullopt;
}

std::string_view trimmed(std::string_view text) {
  return !text.empty() && (is_space(text.front()) || is_space(text.back())) ? trim(text) : text;
}

inline char* write_fields(char* out, const calendar::Date& date) {
  if (date.year >= 0 && date.year <= 9999) {
    out = write_two_pairs(out, date.year);
  } else {
    out = fmt::format_to(out, "{:+05}", date.year);
  }
  *out = '-';
  out = write_pair(out + 1, date.month);
  *out = '-';
  return write_pair(out + 1, date.day);
}

}  // namespace

std::optional<std::int64_t> parse_date(std::string_view text) {
  calendar::Date date;
  const bool may_be_plain = text.size() == kDateSize || (text.size() > kDateSize && !is_digit(text[kDateSize]));
  if (may_be_plain && read_plain_date(text, date)) return date.days();
  Scanner in(trimmed(text));
  return take_date(in, date) ? std::optional(date.days()) : std::nullopt;
}

std::optional<std::int64_t> parse_plain_time(std::string_view text) {
  Scanner in(text);
  const std::optional<std::int64_t> micros = take_plain_time(in);
  return in.done() ? micros : std::nullopt;
}

std::optional<WrittenTime> parse_time(std::string_view text) {
  Scanner in(trimmed(text));
  if (const auto micros = take_plain_time(in)) return with_zone(*micros, in.rest());
  DateTime time;
  if (!take_date(in, time.date)) return std::nullopt;
  if ((in.accept(' ') || in.accept('T')) && in.at_digit() && !take_clock(in, time)) return std::nullopt;
  return with_zone(time.micros(), in.rest());
}

std::optional<std::int64_t> parse_timestamp(std::string_view text) {
  Scanner in(text);
  if (const auto micros = take_plain_time(in); micros && (in.done() || in.rest() == "Z")) return micros;
  const std::optional<WrittenTime> time = parse_time(text);
  if (!time) return std::nullopt;
  return time->zone && trimmed(text).find(' ') == std::string_view::npos ? time->zone->to_instant(time->local)
                                                                         : time->local;
}

std::optional<WrittenTime> parse_time_of_day(std::string_view text) {
  if (trimmed(text).empty()) return std::nullopt;
  Scanner in(is_space(text.back()) ? trim_end(text) : text);
  DateTime time;
  if (in.at_digit() && !take_clock(in, time)) return std::nullopt;
  return with_zone(time.micros(), in.rest());
}

std::optional<std::int64_t> parse_year_month(std::string_view text) {
  Scanner in(trim(text));
  const std::int64_t sign = take_sign(in);
  int years = 0;
  int months = 0;
  if (!in.number(years, 1, 8) || !in.accept('-') || !in.number(months, 1, 2) || months > 11 || !in.done()) {
    return std::nullopt;
  }
  return sign * ((years * 12) + months);
}

std::optional<std::int64_t> parse_day_time(std::string_view text) {
  Scanner in(trim(text));
  const std::int64_t sign = take_sign(in);
  int days = 0;
  DateTime clock;
  if (!in.number(days, 1, 7) || !in.accept(' ') || !take_clock(in, clock) || !in.done()) return std::nullopt;
  return sign * ((days * calendar::kMicrosPerDay) + clock.micros());
}

char* write_date(char* out, std::int64_t days) { return write_fields(out, calendar::Date::of(days)); }

char* write_timestamp(char* out, std::int64_t micros) {
  const DateTime time = DateTime::of(micros);
  out = write_fields(out, time.date);
  *out = ' ';
  out = write_pair(out + 1, time.hour);
  *out = ':';
  out = write_pair(out + 1, time.minute);
  *out = ':';
  out = write_pair(out + 1, time.second);
  if (time.micro == 0) return out;
  *out = '.';
  out = write_three_pairs(out + 1, time.micro);
  while (out[-1] == '0') --out;
  return out;
}

std::string date_text(std::int64_t days) { return std::string(TimeText::of_date(days)); }

std::string timestamp_text(std::int64_t micros) { return std::string(TimeText::of_timestamp(micros)); }

std::string instant_text(std::int64_t instant, const TimeZone& zone) {
  const bool whole = instant % calendar::kMicrosPerSecond == 0;
  return timestamp_text(zone.to_local(instant)).append(whole ? ".0 " : " ").append(zone.name());
}

std::string year_month_text(std::int64_t months) {
  return fmt::format("{}{}-{}", months < 0 ? "-" : "", std::abs(months / 12), std::abs(months % 12));
}

std::string day_time_text(std::int64_t micros) {
  const DateTime clock = DateTime::of(std::abs(micros % calendar::kMicrosPerDay));
  return fmt::format("{}{} {:02}:{:02}:{:02}.{:06}000", micros < 0 ? "-" : "",
                     std::abs(micros / calendar::kMicrosPerDay), clock.hour, clock.minute, clock.second, clock.micro);
}

}  // namespace dipper::formats
