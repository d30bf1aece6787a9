#pragma once

#include <algorithm>
#include <cstdint>

/// The proleptic Gregorian calendar. Days and microseconds count from 1970-01-01.
namespace dipper::calendar {

inline constexpr std::int64_t kMicrosPerMilli = 1000;
inline constexpr std::int64_t kMicrosPerSecond = 1000 * kMicrosPerMilli;
inline constexpr std::int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr std::int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr std::int64_t kMicrosPerDay = 24 * kMicrosPerHour;
/// Dates and times reach this many days, about 137,000 years, either side of 1970. A sum of two cannot overflow.
inline constexpr std::int64_t kMaxDays = 50'000'000;

constexpr std::int64_t floor_div(std::int64_t a, std::int64_t b) { return (a / b) - (a % b < 0 ? 1 : 0); }
constexpr std::int64_t floor_mod(std::int64_t a, std::int64_t b) { return (a % b) + (a % b < 0 ? b : 0); }

namespace detail {
[[noreturn]] void refuse_time();

// Conversions follow Neri and Schneider's "Euclidean affine functions and their application to calendar algorithms".
// Years begin on 1 March, and count from so many cycles of 400 years ago that no number is negative.
inline constexpr std::uint64_t kDaysPerCycle = 146'097;
inline constexpr std::uint64_t kCyclesBack = std::uint64_t{1} << 23;
inline constexpr std::uint64_t kYearShift = 400 * kCyclesBack;
inline constexpr std::uint64_t kDayShift = 719'468 + (kDaysPerCycle * kCyclesBack);
}  // namespace detail

/// `count` units of `unit` microseconds. Throws Overflow outside the range of dates.
constexpr std::int64_t checked_micros(std::int64_t count, std::int64_t unit = 1) {
  constexpr std::int64_t kLimit = kMaxDays * kMicrosPerDay;
  std::int64_t micros = 0;
  if (__builtin_mul_overflow(count, unit, &micros) || micros > kLimit || micros < -kLimit) detail::refuse_time();
  return micros;
}

struct Date {
  int year = 1970;
  int month = 1;
  int day = 1;

  static constexpr Date of(std::int64_t days) {
    constexpr std::uint32_t kYearsPerQuarterDay = 2'939'745;  // In units of 2 to the power of -32.
    const std::uint64_t quarter_days = (4 * (static_cast<std::uint64_t>(days) + detail::kDayShift)) + 3;
    const std::uint64_t years = ((quarter_days % detail::kDaysPerCycle) | 3) * kYearsPerQuarterDay;
    const std::uint32_t day_of_year = static_cast<std::uint32_t>(years) / (4 * kYearsPerQuarterDay);
    const std::uint32_t months = (2141 * day_of_year) + 197'913;  // In units of 2 to the power of -16.
    const std::uint32_t wraps = day_of_year >= 306 ? 1 : 0;
    return {static_cast<int>((quarter_days / detail::kDaysPerCycle * 100) + (years >> 32) + wraps - detail::kYearShift),
            static_cast<int>((months >> 16) - (12 * wraps)), static_cast<int>((months & 0xFFFF) / 2141) + 1};
  }

  [[nodiscard]] constexpr std::int64_t days() const {
    const std::uint32_t wraps = month <= 2 ? 1 : 0;
    const std::uint64_t years = static_cast<std::uint64_t>(year) + detail::kYearShift - wraps;
    const std::uint64_t centuries = years / 100;
    const std::uint32_t before_month = ((979 * (static_cast<std::uint32_t>(month) + (12 * wraps))) - 2919) / 32;
    return static_cast<std::int64_t>((1461 * years / 4) - centuries + (centuries / 4) + before_month +
                                     static_cast<std::uint64_t>(day - 1) - detail::kDayShift);
  }

  [[nodiscard]] constexpr int days_in_month() const {
    const int leap_day = (year & (year % 25 == 0 ? 15 : 3)) == 0 ? 1 : 0;
    return month == 2 ? 28 + leap_day : 30 + ((month ^ (month >> 3)) & 1);
  }

  [[nodiscard]] constexpr bool valid() const { return month >= 1 && month <= 12 && day >= 1 && day <= days_in_month(); }

  /// A day past the new month's end becomes that month's last day.
  [[nodiscard]] constexpr Date plus_months(std::int32_t months) const {
    const std::int64_t total = (std::int64_t{year} * 12) + (month - 1) + months;
    Date result{static_cast<int>(floor_div(total, 12)), static_cast<int>(floor_mod(total, 12)) + 1, 1};
    result.day = std::min(day, result.days_in_month());
    return result;
  }
};

struct DateTime {
  Date date;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int micro = 0;

  static constexpr DateTime of(std::int64_t micros) {
    const auto time = static_cast<std::uint64_t>(floor_mod(micros, kMicrosPerDay));
    const auto seconds = static_cast<std::uint32_t>(time / kMicrosPerSecond);
    return {Date::of(floor_div(micros, kMicrosPerDay)), static_cast<int>(seconds / 3600),
            static_cast<int>(seconds / 60 % 60), static_cast<int>(seconds % 60),
            static_cast<int>(time % kMicrosPerSecond)};
  }

  [[nodiscard]] constexpr std::int64_t micros() const {
    return checked_micros(date.days(), kMicrosPerDay) + (hour * kMicrosPerHour) + (minute * kMicrosPerMinute) +
           (second * kMicrosPerSecond) + micro;
  }

  [[nodiscard]] constexpr bool valid() const { return date.valid() && hour < 24 && minute < 60 && second < 60; }
};

constexpr std::int64_t day_of(std::int64_t micros) { return floor_div(micros, kMicrosPerDay); }
/// 0 for Sunday to 6 for Saturday.
constexpr int weekday(std::int64_t days) { return static_cast<int>(floor_mod(days + 4, 7)); }

/// A week, and the year that it counts in.
struct Week {
  int year = 0;
  int number = 0;
};
/// Weeks start on Monday, and week 1 holds 4 January.
Week iso_week(std::int64_t days);
/// Weeks start on Sunday, and week 1 holds 1 January.
Week us_week(std::int64_t days);

}  // namespace dipper::calendar
