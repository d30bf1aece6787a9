// Functions of dates and wall-clock times, which need no time zone.
#include "common/types/calendar.h"

#include <algorithm>
#include <cmath>

#include "common/strings/text.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "formats/text/date_pattern.h"
#include "formats/text/date_printer.h"
#include "formats/text/times.h"

namespace dipper::engine {
namespace {

using calendar::Date;
using calendar::DateTime;
using calendar::kMicrosPerDay;
using calendar::kMicrosPerHour;
using calendar::kMicrosPerMinute;
using calendar::kMicrosPerSecond;
using formats::TimeText;
using std::int64_t;
using std::string_view;

/// A field of a day, which counts from 1 to `most` if that is given. A TIMESTAMP needs no cast first.
template <typename Field>
Function date_field(string_view names, string_view summary, std::optional<int64_t> most, Field field,
                    std::optional<Overload> of_interval = {}) {
  const auto of_time = [field](Cell time) {
    const int64_t count = time.column->integer(time.row);
    return field(time.type().kind == Kind::Date ? count : calendar::day_of(count));
  };
  Function function{names, summary};
  for (Overload each :
       {Overload("(time time) -> int", rowwise(of_time)), Overload("(date day) -> int", rowwise(field))}) {
    function.overloads.push_back(infallible(most ? within(1, *most, std::move(each)) : std::move(each)));
  }
  if (of_interval) function.overloads.push_back(std::move(*of_interval));
  return function;
}

/// A field of a time, of a time of day such as `10:11:12`, or of an interval.
template <int64_t kUnit, int64_t kCount>
Function clock_field(string_view name, string_view summary) {
  static constexpr auto kField = [](int64_t micros) { return calendar::floor_mod(micros, kUnit * kCount) / kUnit; };
  const auto of_text = [](string_view text) -> std::optional<int64_t> {
    if (const auto local = formats::parse_plain_time(text)) return kField(*local);
    auto time = formats::parse_time(text);
    if (!time) time = formats::parse_time_of_day(text);
    return time ? std::optional(kField(time->local)) : std::nullopt;
  };
  return {name,
          summary,
          {within(0, kCount - 1, infallible({"(text time) -> int", rowwise(of_text)})),
           within(0, kCount - 1, infallible({"(timestamp time) -> int", rowwise(kField)})),
           {"(interval_day_time span) -> int", rowwise([](int64_t micros) { return micros / kUnit % kCount; })}}};
}

int64_t bounded(int64_t count) { return std::clamp<int64_t>(count, INT32_MIN, INT32_MAX); }

/// The last day of a month stays the last.
string_view add_months(int64_t micros, int64_t months, formats::DatePrinter& printer) {
  DateTime time = DateTime::of(micros);
  const bool at_end = time.date.day == time.date.days_in_month();
  time.date = time.date.plus_months(static_cast<std::int32_t>(bounded(months)));
  if (at_end) time.date.day = time.date.days_in_month();
  return printer.print(time.micros());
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

TimeText last_day(int64_t days) {
  const Date date = Date::of(days);
  return TimeText::of_date(days - date.day + date.days_in_month());
}

/// The weekday that a text names in full, or by its first two or three letters.
struct Weekday {
  explicit Weekday(string_view name) {
    const bool is_short = name.size() == 2 || name.size() == 3;
    for (int day = 0; day < 7; ++day) {
      const string_view full = formats::weekday_name(day);
      if (equals_ignoring_case(name, is_short ? full.substr(0, name.size()) : full)) index = day;
    }
  }

  std::optional<int> index;
};

std::optional<TimeText> next_day(int64_t days, const Weekday& weekday) {
  if (!weekday.index) return std::nullopt;
  return TimeText::of_date(days + 7 - calendar::weekday(days - *weekday.index));
}

int64_t floor_to(int64_t micros, int64_t unit, int64_t origin = 0) {
  return micros - calendar::floor_mod(micros - origin, unit);
}

inline int64_t floor_to_months(int64_t micros, int months) {
  const Date date = Date::of(calendar::day_of(micros));
  return Date{date.year, date.month - ((date.month - 1) % months), 1}.days() * kMicrosPerDay;
}

template <typename Floor>
Function flooring(string_view name, string_view summary, Floor floor) {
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
      date_field(
          "year", "The year.", std::nullopt, [](int64_t days) { return Date::of(days).year; },
          Overload("(interval_year_month span) -> int", rowwise([](int64_t months) { return months / 12; }))),
      date_field("quarter", "The quarter, from 1 to 4.", 4,
                 [](int64_t days) { return (Date::of(days).month + 2) / 3; }),
      date_field(
          "month", "The month, from 1 to 12.", 12, [](int64_t days) { return Date::of(days).month; },
          Overload("(interval_year_month span) -> int", rowwise([](int64_t months) { return months % 12; }))),
      date_field(
          "day dayofmonth", "The day of the month.", 31, [](int64_t days) { return Date::of(days).day; },
          Overload("(interval_day_time span) -> int", rowwise([](int64_t micros) { return micros / kMicrosPerDay; }))),
      date_field("dayofweek", "The day of the week, from 1 for Sunday.", 7,
                 [](int64_t days) { return calendar::weekday(days) + 1; }),
      date_field("weekofyear", "The ISO 8601 week.", 53, [](int64_t days) { return calendar::iso_week(days).number; }),
      clock_field<kMicrosPerHour, 24>("hour", "The hour."),
      clock_field<kMicrosPerMinute, 60>("minute", "The minute."),
      clock_field<kMicrosPerSecond, 60>("second", "The whole second."),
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
       {{"(timestamp time, int months, text pattern = 'yyyy-MM-dd') -> string", rowwise<add_months>()}}},
      {"months_between",
       "The months from `start` to `end`, with a fraction of 31 days.",
       {{"(timestamp end, timestamp start) -> double", rowwise<months_between>()}}},
      {"last_day", "The last day of the month.", {{"(date day) -> string", rowwise<last_day>()}}},
      {"next_day",
       "The first later date on a weekday such as `TU`, `tue` or `Tuesday`.",
       {{"(date day, text weekday) -> string", rowwise<next_day>()}}},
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
       {{"(timestamp time, interval_day_time width, timestamp origin = NULL) -> timestamp", rowwise<tumble>()}}},
  };
}

}  // namespace dipper::engine
