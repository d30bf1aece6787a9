#include "formats/text/timestamp_formats.h"

#include <string>

#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "formats/text/numbers.h"
#include "settings/queries.h"

namespace dipper::formats {
namespace {

/// The usual spelling, `2031-04-09 07:05:00`, in which every digit has a known place.
std::optional<std::int64_t> parse_plain_time(std::string_view text) {
  if (text.size() != 19 || text[4] != '-' || text[7] != '-' || (text[10] != ' ' && text[10] != 'T') ||
      text[13] != ':' || text[16] != ':') {
    return std::nullopt;
  }
  bool are_digits = true;
  const auto pair = [&](std::size_t at) {
    are_digits &= is_digit(text[at]) && is_digit(text[at + 1]);
    return ((text[at] - '0') * 10) + (text[at + 1] - '0');
  };
  const calendar::DateTime time{{(pair(0) * 100) + pair(2), pair(5), pair(8)}, pair(11), pair(14), pair(17)};
  return are_digits && time.valid() ? std::optional(time.micros()) : std::nullopt;
}

}  // namespace

TimestampFormats::TimestampFormats(const Properties& properties)
    : zone_(TimeZone::named(settings::kTimeZone.find(properties).value_or("UTC"))) {
  const std::string list = find_property(properties, "timestamp.formats").value_or("");
  std::string entry;
  for (const std::string_view piece : split(list, ',')) {
    entry += piece;
    if (entry.ends_with('\\')) {
      entry.back() = ',';
      continue;
    }
    const std::string_view format = trim(entry);
    if (equals_ignoring_case(format, "millis")) {
      millis_ = true;
    } else if (equals_ignoring_case(format, "rfc1123")) {
      patterns_.emplace_back("[EEE, ]d MMM yyyy HH:mm[:ss] z");
    } else if (!format.empty() && !equals_ignoring_case(format, "iso8601")) {  // The default forms include ISO 8601.
      patterns_.emplace_back(format);
    }
    entry.clear();
  }
}

std::optional<std::int64_t> TimestampFormats::parse(std::string_view text, Kind kind) const {
  static const TimeZone kUtc;
  const TimeZone& zone = kind == Kind::Instant ? zone_ : kUtc;
  constexpr std::int64_t kMaxMillis = calendar::kMaxDays * (calendar::kMicrosPerDay / calendar::kMicrosPerMilli);
  if (const auto millis = millis_ ? parse_integer(text) : std::nullopt;
      millis && *millis > -kMaxMillis && *millis < kMaxMillis) {
    return *millis * calendar::kMicrosPerMilli;
  }
  for (const DatePattern& pattern : patterns_) {
    if (const auto parsed = pattern.parse(text)) return parsed->time.instant(zone);
  }
  if (const auto time = parse_plain_time(text)) return kind == Kind::Instant ? zone.to_instant(*time) : time;
  const auto time = parse_time(text);
  return time ? std::optional(time->instant(zone)) : std::nullopt;
}

}  // namespace dipper::formats
