#include "common/types/calendar.h"

#include <algorithm>
#include <chrono>

#include "common/error.h"

namespace dipper::calendar {
namespace {

// The calendar repeats every era. Working inside one lifts the standard library's limit of year 32767.
constexpr std::int64_t kYearsPerEra = 400;
constexpr std::int64_t kDaysPerEra = 146097;

std::chrono::year_month month_in_era(const Date& date) {
  return std::chrono::year(static_cast<int>(floor_mod(date.year, kYearsPerEra))) / date.month;
}

/// The week whose year is that of `deciding_day`.
Week week_of(std::int64_t deciding_day) {
  const int year = Date::of(deciding_day).year;
  return {year, static_cast<int>((deciding_day - Date{year, 1, 1}.days()) / 7) + 1};
}

}  // namespace

Date Date::of(std::int64_t days) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(floor_mod(days, kDaysPerEra)))};
  return {static_cast<int>(date.year()) + static_cast<int>(floor_div(days, kDaysPerEra) * kYearsPerEra),
          static_cast<int>(static_cast<unsigned>(date.month())), static_cast<int>(static_cast<unsigned>(date.day()))};
}

std::int64_t Date::days() const {
  const std::chrono::sys_days in_era = month_in_era(*this) / day;
  return in_era.time_since_epoch().count() + (floor_div(year, kYearsPerEra) * kDaysPerEra);
}

int Date::days_in_month() const {
  return static_cast<int>(static_cast<unsigned>((month_in_era(*this) / std::chrono::last).day()));
}

Date Date::plus_months(std::int32_t months) const {
  const std::int64_t total = (std::int64_t{year} * 12) + (month - 1) + months;
  Date result{static_cast<int>(floor_div(total, 12)), static_cast<int>(floor_mod(total, 12)) + 1, 1};
  result.day = std::min(day, result.days_in_month());
  return result;
}

DateTime DateTime::of(std::int64_t micros) {
  const std::int64_t time = floor_mod(micros, kMicrosPerDay);
  return {Date::of(day_of(micros)), static_cast<int>(time / kMicrosPerHour),
          static_cast<int>(time / kMicrosPerMinute % 60), static_cast<int>(time / kMicrosPerSecond % 60),
          static_cast<int>(time % kMicrosPerSecond)};
}

std::int64_t DateTime::micros() const {
  return checked_micros(date.days(), kMicrosPerDay) + (hour * kMicrosPerHour) + (minute * kMicrosPerMinute) +
         (second * kMicrosPerSecond) + micro;
}

Week iso_week(std::int64_t days) { return week_of(days - ((weekday(days) + 6) % 7) + 3); }

Week us_week(std::int64_t days) { return week_of(days - weekday(days) + 6); }

std::int64_t checked_micros(std::int64_t count, std::int64_t unit) {
  const std::int64_t limit = kMaxDays * kMicrosPerDay / unit;
  if (count > limit || count < -limit) {
    throw Error(ErrorCode::Overflow, "a date, time or interval is out of range",
                Hint{"they reach 137,000 years from 1970; check whether a number counts seconds or milliseconds"});
  }
  return count * unit;
}

}  // namespace dipper::calendar
