#pragma once

#include <algorithm>
#include <cstdint>

#include "common/types/calendar.h"
#include "formats/text/time_zone.h"

/// Java's older classes, and so Hive's and Spark's older files, count days before 15 October 1582 in the Julian
/// calendar. Each function gives the day or time that has the same year, month and day in the proleptic Gregorian
/// calendar. A 29 February that this lacks becomes 1 March, which clears `is_whole`.
namespace dipper::formats {

inline constexpr std::int64_t kJulianDayOf1970 = 2'440'588;

inline std::int64_t from_julian(std::int64_t days, bool& is_whole) {
  constexpr std::int64_t kFirstGregorianDay = -141'427;
  if (days >= kFirstGregorianDay || days <= -calendar::kMaxDays) return days;
  // Counted from 1 March 4801 BC, a leap day is the last of every four years.
  const std::int64_t count = days + kJulianDayOf1970 + 32'082;
  const std::int64_t years = calendar::floor_div((4 * count) + 3, 1461);
  const auto day = static_cast<int>(count - calendar::floor_div(1461 * years, 4));
  const int month = ((5 * day) + 2) / 153;
  const calendar::Date date{static_cast<int>(years - 4800) + (month / 10), month + 3 - (12 * (month / 10)),
                            day - (((153 * month) + 2) / 5) + 1};
  is_whole = is_whole && date.valid();
  return calendar::Date{date.year, date.month, 1}.days() + date.day - 1;
}

/// For the microseconds of a wall-clock time.
inline std::int64_t local_from_julian(std::int64_t local, bool& is_whole) {
  return (from_julian(calendar::day_of(local), is_whole) * calendar::kMicrosPerDay) +
         calendar::floor_mod(local, calendar::kMicrosPerDay);
}

/// For an instant. Java's older classes know no offset from before 1900, and take the zone's present standard one.
inline std::int64_t from_julian(std::int64_t instant, const TimeZone& zone, bool& is_whole) {
  constexpr std::int64_t k1900 = calendar::DateTime{{1900, 1, 1}}.micros();
  constexpr std::int64_t kWinter = calendar::DateTime{{2020, 1, 1}}.micros();
  constexpr std::int64_t kSummer = calendar::DateTime{{2020, 7, 1}}.micros();
  if (instant >= k1900) return instant;
  const std::int64_t offset = std::min(zone.to_local(kWinter) - kWinter, zone.to_local(kSummer) - kSummer);
  return zone.to_instant(local_from_julian(instant + offset, is_whole));
}

}  // namespace dipper::formats
