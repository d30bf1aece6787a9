#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/text/time_zone.h"

/// Dates, times and intervals as Hive spells them. Parsers ignore surrounding spaces.
namespace dipper::formats {

/// A time as written, and the zone that was written after it.
struct WrittenTime {
  std::int64_t local = 0;
  std::optional<TimeZone> zone;

  /// A time written without a zone is in `otherwise`.
  [[nodiscard]] std::int64_t instant(const TimeZone& otherwise) const {
    return (zone ? *zone : otherwise).to_instant(local);
  }
};

/// `y-M-d`, in days. Whatever follows is ignored unless it begins with a digit.
std::optional<std::int64_t> parse_date(std::string_view text);
/// `y-M-d`, then optionally a space or `T` and `H:m[:s[.f]]`, then optionally a zone or Java's `+01:00[Europe/Paris]`.
std::optional<WrittenTime> parse_time(std::string_view text);
/// As `parse_time`, for a TIMESTAMP. ISO 8601, with its T and no space, is converted to UTC. After Hive's own form a
/// zone is ignored.
std::optional<std::int64_t> parse_timestamp(std::string_view text);
/// Only `yyyy-MM-dd HH:mm:ss[.f]`, with a space or `T`, and with nothing around it.
std::optional<std::int64_t> parse_plain_time(std::string_view text);
/// `H:m[:s[.f]]` and optionally a zone, as a time on 1970-01-01.
std::optional<WrittenTime> parse_time_of_day(std::string_view text);
/// `[-]y-m`, in months.
std::optional<std::int64_t> parse_year_month(std::string_view text);
/// `[-]d H:m:s[.f]`, in microseconds.
std::optional<std::int64_t> parse_day_time(std::string_view text);

/// The room that `write_date` and `write_timestamp` need, all of which they may overwrite.
inline constexpr std::size_t kMaxTimeText = 32;
/// Returns the end of the text.
char* write_date(char* out, std::int64_t days);
/// Returns the end of the text, which has a fraction only if that is not zero.
char* write_timestamp(char* out, std::int64_t micros);

/// The text of a date or a timestamp, held without an allocation.
class TimeText {
 public:
  static TimeText of_date(std::int64_t days) { return {write_date, days}; }
  static TimeText of_timestamp(std::int64_t micros) { return {write_timestamp, micros}; }

  // NOLINTNEXTLINE(*-explicit-*)
  operator std::string_view() const { return {bytes_.data(), size_}; }

 private:
  TimeText(char* (*write)(char*, std::int64_t), std::int64_t time)
      : size_(write(bytes_.data(), time) - bytes_.data()) {}

  std::array<char, kMaxTimeText> bytes_{};
  std::size_t size_;
};

std::string date_text(std::int64_t days);
std::string timestamp_text(std::int64_t micros);
/// Such as `2024-03-09 02:15:30.0 US/Pacific`.
std::string instant_text(std::int64_t instant, const TimeZone& zone);
std::string year_month_text(std::int64_t months);
std::string day_time_text(std::int64_t micros);

}  // namespace dipper::formats
