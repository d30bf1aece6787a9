#pragma once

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

struct Date {
  int year = 1970;
  int month = 1;
  int day = 1;

  static Date of(std::int64_t days);
  [[nodiscard]] std::int64_t days() const;
  [[nodiscard]] int days_in_month() const;
  [[nodiscard]] bool valid() const { return month >= 1 && month <= 12 && day >= 1 && day <= days_in_month(); }
  /// A day past the new month's end becomes that month's last day.
  [[nodiscard]] Date plus_months(std::int32_t months) const;
};

struct DateTime {
  Date date;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int micro = 0;

  static DateTime of(std::int64_t micros);
  [[nodiscard]] std::int64_t micros() const;
  [[nodiscard]] bool valid() const { return date.valid() && hour < 24 && minute < 60 && second < 60; }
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

/// `count` units of `unit` microseconds. Throws Overflow outside the range of dates.
std::int64_t checked_micros(std::int64_t count, std::int64_t unit = 1);

}  // namespace dipper::calendar
