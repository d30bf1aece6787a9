// Functions of the clock, of time zones and of date patterns, and the intervals that INTERVAL makes.
#include <algorithm>

#include "common/types/calendar.h"
#include "engine/functions/conversion.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "formats/text/date_pattern.h"
#include "formats/text/date_printer.h"
#include "formats/text/times.h"

namespace dipper::engine {
namespace {

using calendar::kMicrosPerSecond;
using formats::DatePattern;
using formats::DatePrinter;
using formats::TimeZone;
using std::int64_t;
using std::string_view;

int64_t seconds(int64_t micros) { return calendar::floor_div(micros, kMicrosPerSecond); }
int64_t millis(int64_t micros) { return calendar::floor_div(micros, calendar::kMicrosPerMilli); }

Typed local_now(const Binding& call) {
  return integer_constant(call.dialect.zone.to_local(call.dialect.now), Kind::Timestamp);
}

/// Refuses a constant pattern that is not valid at once, with its place in the statement.
Typed bind_pattern(Binding& call) {
  if (call.arguments[1].is_known()) DatePattern{call.known(1).text()};
  return call.kernel(call.result);
}

std::optional<int64_t> parse_seconds(string_view text, const DatePattern& pattern, const TimeZone& zone) {
  const auto parsed = pattern.parse(text);
  return parsed && parsed->has_date ? std::optional(seconds(parsed->time.instant(zone))) : std::nullopt;
}

/// Without a pattern the text must have a time of day, with seconds.
std::optional<int64_t> parse_default_seconds(string_view text, const TimeZone& zone) {
  if (const auto local = formats::parse_plain_time(text)) return seconds(zone.to_instant(*local));
  const auto time = text.find(':') != text.rfind(':') ? formats::parse_time(text) : std::nullopt;
  return time ? std::optional(seconds(time->instant(zone))) : std::nullopt;
}

std::vector<Overload> to_seconds() {
  return {{"(text time, zone) -> bigint", rowwise<parse_default_seconds>()},
          {"(instant time, text pattern = '') -> bigint", rowwise<seconds>()},
          {"(time time, zone, text pattern = '') -> bigint",
           [](Binding& call) {
             call.convert(0, Kind::Timestamp);
             return call.kernel(call.result);
           },
           rowwise([](int64_t local, const TimeZone& zone) { return seconds(zone.to_instant(local)); })},
          {"(text time, text pattern, zone) -> bigint", bind_pattern, rowwise<parse_seconds>()}};
}

string_view format_seconds(int64_t count, DatePrinter& printer, const TimeZone& zone) {
  return printer.print(calendar::checked_micros(count, kMicrosPerSecond), zone);
}

string_view format_local(int64_t local, DatePrinter& printer, const TimeZone& zone) {
  return printer.print(zone.to_instant(local), zone);
}

/// A DATE is not cast first, so that a column's dictionary reaches the kernel.
string_view format_time(Cell time, DatePrinter& printer, const TimeZone& zone) {
  const int64_t count = time.column->integer(time.row);
  const bool is_date = time.type().kind == Kind::Date;
  return format_local(is_date ? calendar::checked_micros(count, calendar::kMicrosPerDay) : count, printer, zone);
}

/// An integer counts milliseconds, and any other number seconds.
template <int64_t (TimeZone::*kShift)(int64_t) const>
Overload zone_shift() {
  const auto bind = [](Binding& call) {
    call.convert(0, Kind::Timestamp);
    return call.kernel(Kind::Timestamp);
  };
  return {"(primitive time, string zone_name) -> timestamp", bind,
          rowwise([](int64_t time, const TimeZone& zone) { return (zone.*kShift)(time); })};
}

int64_t scale_interval(Decimal count, int64_t unit) {
  const Int128 total = count.scale == 0 ? count.unscaled * unit : count.unscaled * unit / power_of_ten(count.scale);
  return calendar::checked_micros(static_cast<int64_t>(std::clamp<Int128>(total, INT64_MIN, INT64_MAX)));
}

}  // namespace

Functions time_functions() {
  std::vector<Overload> now_or_seconds = to_seconds();
  now_or_seconds.emplace_back("() -> bigint",
                              [](Binding& call) { return integer_constant(seconds(call.dialect.now), Kind::BigInt); });
  return {
      {"current_timestamp",
       "When the statement began, in the connection's time zone.",
       {{"() -> timestamp", local_now}}},
      {"current_date",
       "The date of `current_timestamp`.",
       {{"() -> date", [](Binding& call) { return convert(local_now(call), Kind::Date, call.dialect); }}}},
      {"unix_timestamp to_unix_timestamp",
       "Seconds since 1970 of a time in the connection's zone, or of now. Text that does not match gives NULL.",
       std::move(now_or_seconds)},
      {"to_epoch_milli",
       "Milliseconds since 1970 of a time in UTC.",
       {{"(instant time) -> bigint", rowwise<millis>()}, {"(timestamp time) -> bigint", rowwise<millis>()}}},
      {"from_unixtime",
       "Seconds since 1970 as text, in the connection's zone.",
       {{"(int seconds, text pattern = 'uuuu-MM-dd HH:mm:ss', zone) -> string", bind_pattern,
         rowwise<format_seconds>()}}},
      {"date_format",
       "A time as text, by a pattern of `java.time`.",
       {{"(time time, text pattern, zone) -> string", bind_pattern, rowwise<format_time>()},
        {"(timestamp time, text pattern, zone) -> string", bind_pattern, rowwise<format_local>()}}},
      {"from_utc_timestamp",
       "A time in UTC as the time in a zone. An integer counts milliseconds, and a fraction seconds.",
       {zone_shift<&TimeZone::to_local>()}},
      {"to_utc_timestamp", "A time in a zone as the time in UTC.", {zone_shift<&TimeZone::to_instant>()}},
      {"$interval", "", {{"(any count, int unit) -> any", rowwise<scale_interval>()}}},
  };
}

}  // namespace dipper::engine
