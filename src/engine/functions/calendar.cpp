// Functions of dates and wall-clock times, which need no time zone.
#include "common/types/calendar.h"

#include <algorithm>
#include <cmath>

#include "common/strings/text.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "formats/text/date_pattern.h"
#include "formats/text/times.h"

namespace dipper::engine {
namespace {

using calendar::Date;
using calendar::DateTime;
using calendar::kMicrosPerDay;
using calendar::kMicrosPerHour;
using calendar::kMicrosPerMinute;
using calendar::kMicrosPerSecond;
using std::int64_t;
using std::string_view;

Overload of_date(int64_t (*field)(int64_t days)) { return {"(date day) -> int", rowwise(field)}; }

/// A field of a time, of a time of day such as `10:11:12`, or of an interval.
Function clock_field(string_view name, string_view summary, int64_t unit, int64_t count) {
  const auto field = [=](int64_t micros) { return calendar::floor_mod(micros, kMicrosPerDay) / unit % count; };
  const auto of_text = [=](string_view text) -> std::optional<int64_t> {
    auto time = formats::parse_time(text);
    if (!time) time = formats::parse_time("1970-01-01 " + std::string(text));
    return time && !trim(text).empty() ? std::optional(field(time->local)) : std::nullopt;
  };
  return {name,
          summary,
          {{"(text time) -> int", rowwise(of_text)},
           {"(timestamp time) -> int", rowwise(field)},
           {"(interval_day_time span) -> int", rowwise([=](int64_t micros) { return micros / unit % count; })}}};
}

int64_t bounded(int64_t count) { return std::clamp<int64_t>(count, INT32_MIN, INT32_MAX); }

/// The last day of a month stays the last.
std::string add_months(int64_t micros, int64_t months, const formats::DatePattern& pattern) {
  DateTime time = DateTime::of(micros);
  const bool at_end = time.date.day == time.date.days_in_month();
  time.date = time.date.plus_months(static_cast<std::int32_t>(bounded(months)));
  if (at_end) time.date.day = time.date.days_in_month();
  return pattern.format(time.micros(), {});
}

double months_between(int64_t end, int64_t start) {
  constexpr int64_t kSecondsPerMonth = int64_t{31} * 24 * 3600;
  const Date to = Date::of(calendar::day_of(end));
  const Date from = Date::of(calendar::day_of(start));
  const double months = ((to.year - from.year) * 12) + to.month - from.month;
  if (to.day == from.day || (to.day == to.days_in_month() && from.day == from.days_in_month())) return months;
  const auto into_month = [](int64_t micros, const Date& date) {
    return ((date.day * kMicrosPerDay) + calendar::floor_mod(micros, kMicrosPerDay)) / kMicrosPerSecond;
  };
  const double exact = months + (static_cast<double>(into_month(end, to) - into_month(start, from)) / kSecondsPerMonth);
  return std::round(exact * 1e8) / 1e8;
}

std::string last_day(int64_t days) {
  const Date date = Date::of(days);
  return formats::date_text(days - date.day + date.days_in_month());
}

std::optional<std::string> next_day(int64_t days, string_view name) {
  for (int ahead = 1; ahead <= 7; ++ahead) {
    const string_view full = formats::weekday_name(calendar::weekday(days + ahead));
    const bool is_short = name.size() == 2 || name.size() == 3;
    if (equals_ignoring_case(name, is_short ? full.substr(0, name.size()) : full)) {
      return formats::date_text(days + ahead);
    }
  }
  return std::nullopt;
}

int64_t floor_to(int64_t micros, int64_t unit, int64_t origin = 0) {
  return micros - calendar::floor_mod(micros - origin, unit);
}

int64_t floor_to_months(int64_t micros, int months) {
  const Date date = Date::of(calendar::day_of(micros));
  return Date{date.year, date.month - ((date.month - 1) % months), 1}.days() * kMicrosPerDay;
}

Function flooring(string_view name, string_view summary, int64_t (*floor)(int64_t)) {
  const auto zoned = [floor](int64_t instant, const formats::TimeZone& zone) {
    return zone.to_instant(floor(zone.to_local(instant)));
  };
  return {name,
          summary,
          {{"(instant time, zone) -> same", rowwise(zoned)}, {"(timestamp time) -> timestamp", rowwise(floor)}}};
}

std::optional<int64_t> tumble(int64_t time, int64_t width, std::optional<int64_t> origin) {
  return width > 0 ? std::optional(floor_to(time, width, origin.value_or(0))) : std::nullopt;
}

}  // namespace

Functions calendar_functions() {
  constexpr int64_t kFirstMonday = 4 * kMicrosPerDay;
  return {
      {"to_date", "The date of a time.", {{"(date day) -> date", [](Binding& call) { return call.arguments[0]; }}}},
      {"year",
       "The year.",
       {of_date([](int64_t days) -> int64_t { return Date::of(days).year; }),
        {"(interval_year_month span) -> int", rowwise([](int64_t months) { return months / 12; })}}},
      {"quarter", "The quarter, from 1 to 4.", {of_date([](int64_t days) -> int64_t {
         return (Date::of(days).month + 2) / 3;
       })}},
      {"month",
       "The month, from 1 to 12.",
       {of_date([](int64_t days) -> int64_t { return Date::of(days).month; }),
        {"(interval_year_month span) -> int", rowwise([](int64_t months) { return months % 12; })}}},
      {"day dayofmonth",
       "The day of the month.",
       {of_date([](int64_t days) -> int64_t { return Date::of(days).day; }),
        {"(interval_day_time span) -> int", rowwise([](int64_t micros) { return micros / kMicrosPerDay; })}}},
      {"dayofweek", "The day of the week, from 1 for Sunday.", {of_date([](int64_t days) -> int64_t {
         return calendar::weekday(days) + 1;
       })}},
      {"weekofyear", "The ISO 8601 week.", {of_date([](int64_t days) -> int64_t {
         return calendar::iso_week(days).number;
       })}},
      clock_field("hour", "The hour.", kMicrosPerHour, 24),
      clock_field("minute", "The minute.", kMicrosPerMinute, 60),
      clock_field("second", "The whole second.", kMicrosPerSecond, 60),
      {"date_add",
       "Some days later.",
       {{"(date day, int days) -> date", rowwise([](int64_t day, int64_t days) { return day + bounded(days); })}}},
      {"date_sub",
       "Some days earlier.",
       {{"(date day, int days) -> date", rowwise([](int64_t day, int64_t days) { return day - bounded(days); })}}},
      {"datediff",
       "The days from `start` to `end`.",
       {{"(date end, date start) -> int", rowwise([](int64_t end, int64_t start) { return end - start; })}}},
      {"add_months",
       "Some months later. The last day of a month stays the last.",
       {{"(timestamp time, int months, text pattern = 'yyyy-MM-dd') -> string", rowwise(add_months)}}},
      {"months_between",
       "The months from `start` to `end`, with a fraction of 31 days.",
       {{"(timestamp end, timestamp start) -> double", rowwise(months_between)}}},
      {"last_day", "The last day of the month.", {{"(date day) -> string", rowwise(last_day)}}},
      {"next_day",
       "The first later date on a weekday such as `TU`, `tue` or `Tuesday`.",
       {{"(date day, text weekday) -> string", rowwise(next_day)}}},
      flooring("floor_second", "Rounds a time down to its second.",
               [](int64_t time) { return floor_to(time, kMicrosPerSecond); }),
      flooring("floor_minute", "Rounds down to the minute.",
               [](int64_t time) { return floor_to(time, kMicrosPerMinute); }),
      flooring("floor_hour", "Rounds down to the hour.", [](int64_t time) { return floor_to(time, kMicrosPerHour); }),
      flooring("floor_day", "Rounds down to the day.", [](int64_t time) { return floor_to(time, kMicrosPerDay); }),
      flooring("floor_week", "Rounds down to Monday.",
               [](int64_t time) { return floor_to(time, 7 * kMicrosPerDay, kFirstMonday); }),
      flooring("floor_month", "Rounds down to the month.", [](int64_t time) { return floor_to_months(time, 1); }),
      flooring("floor_quarter", "Rounds down to the quarter.", [](int64_t time) { return floor_to_months(time, 3); }),
      flooring("floor_year", "Rounds down to the year.", [](int64_t time) { return floor_to_months(time, 12); }),
      {"tumbling_window",
       "The start of the window that holds the time. Windows count from `origin`, or from 1970.",
       {{"(timestamp time, interval_day_time width, timestamp origin = NULL) -> timestamp", rowwise(tumble)}}},
  };
}

}  // namespace dipper::engine
