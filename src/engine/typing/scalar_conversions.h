#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "engine/typing/convert_value.h"
#include "formats/text/numbers.h"
#include "formats/text/times.h"

/// Hive's casts of one value that is not NULL, between types that are not nested, and to any type but text.
namespace dipper::engine {
namespace conversions {

using formats::TimeZone;
using std::int64_t;
using std::string_view;
using Integer = std::optional<int64_t>;

inline constexpr int kMicroDigits = 6;

bool truth_of(string_view text);

inline int64_t from_local(int64_t local, const Type& to, const TimeZone& zone) {
  if (to.kind == Kind::Date) return calendar::day_of(local);
  return to.kind == Kind::Instant ? zone.to_instant(local) : local;
}

template <typename Visit>
auto from_text(const Type& to, const TimeZone& zone, Visit visit) {
  if (to.is_integer()) return visit([&](string_view text) { return integer_from_text(text, to); });
  switch (to.kind) {
    case Kind::Boolean:
      return visit([](string_view text) { return truth_of(text); });
    case Kind::Decimal:
      return visit([&](string_view text) { return Decimal::parse(trim(text), to.scale); });
    case Kind::Float:
      return visit([](string_view text) { return formats::parse_float(text); });
    case Kind::Double:
      return visit([](string_view text) { return formats::parse_double(text); });
    case Kind::Date:
      return visit(formats::parse_date);
    case Kind::Timestamp:
      return visit(formats::parse_timestamp);
    case Kind::Instant:
      return visit([&](string_view text) {
        const auto time = formats::parse_time(text);
        return time ? Integer(time->instant(zone)) : std::nullopt;
      });
    case Kind::YearMonthInterval:
      return visit(formats::parse_year_month);
    case Kind::DayTimeInterval:
      return visit(formats::parse_day_time);
    default:
      return visit([](string_view bytes) { return bytes; });
  }
}

template <typename Visit>
auto from_decimal(const Type& to, const TimeZone& zone, Visit visit) {
  if (to.kind == Kind::Boolean) return visit([](Decimal number) { return std::optional(number.unscaled != 0); });
  if (to.kind == Kind::Decimal) return visit([](Decimal number) { return std::optional(number); });
  if (to.is_floating()) return visit([](Decimal number) { return std::optional(number.to_double()); });
  if (to.is_time()) {
    return visit([&](Decimal number) -> Integer {
      const auto micros = number.fit(18, kMicroDigits);
      if (!micros) return std::nullopt;
      return from_local(calendar::checked_micros(static_cast<int64_t>(*micros)), to, zone);
    });
  }
  return visit([&](Decimal number) {
    const Int128 whole = drop_digits(number.unscaled, number.scale, Rounding::Down);
    return formats::fits(whole, to.kind) ? Integer(static_cast<int64_t>(whole)) : std::nullopt;
  });
}

template <typename Visit>
auto from_integer(const Type& to, const TimeZone& zone, Visit visit) {
  if (to.is_time()) {
    return visit([&](int64_t millis) {
      return from_local(calendar::checked_micros(millis, calendar::kMicrosPerMilli), to, zone);
    });
  }
  if (to.kind == Kind::Float) return visit([](int64_t number) { return static_cast<float>(number); });
  if (to.is_integer()) return visit([&](int64_t number) { return checked_integer(number, to); });
  return from_decimal(to, zone, [&](auto next) { return visit([next](int64_t number) { return next({number}); }); });
}

template <typename Visit>
auto from_real(const Type& from, const Type& to, const TimeZone& zone, Visit visit) {
  if (to.kind == Kind::Boolean) return visit([](double number) { return number != 0; });
  if (to.is_floating()) return visit([](double number) { return number; });
  if (to.is_integer()) return visit([&](double number) { return truncate_real(number, to); });
  const int scale = to.is_time() ? kMicroDigits : to.scale;
  return from_decimal(to, zone, [&](auto next) {
    return visit([next, scale, is_float = from.kind == Kind::Float](double number) {
      const auto decimal =
          is_float ? Decimal::from_float(static_cast<float>(number), scale) : Decimal::from_double(number, scale);
      return decimal ? next(*decimal) : std::nullopt;
    });
  });
}

template <typename Visit>
auto from_time(const Type& from, const Type& to, const TimeZone& zone, Visit visit) {
  if (from.kind == Kind::Date) {
    return visit([&](int64_t days) {
      return to.is_time() ? Integer(from_local(days * calendar::kMicrosPerDay, to, zone)) : std::nullopt;
    });
  }
  if (to.is_time()) {
    return visit(
        [&](int64_t time) { return from_local(from.kind == Kind::Instant ? zone.to_local(time) : time, to, zone); });
  }
  if (to.is_integer()) {
    return visit(
        [&](int64_t time) { return checked_integer(calendar::floor_div(time, calendar::kMicrosPerSecond), to); });
  }
  return from_decimal(to, zone,
                      [&](auto next) { return visit([next](int64_t time) { return next({time, kMicroDigits}); }); });
}

}  // namespace conversions

/// Calls `visit` with the function that converts one value. That takes an integer, a double, a Decimal or a text, and
/// returns one of those or an optional. The caller narrows a FLOAT, and fits a Decimal to its type.
template <typename Visit>
auto with_conversion(const Type& from, const Type& to, const formats::TimeZone& zone, Visit visit) {
  if (from.is_text()) return conversions::from_text(to, zone, visit);
  if (from.is_time()) return conversions::from_time(from, to, zone, visit);
  if (from.is_floating()) return conversions::from_real(from, to, zone, visit);
  if (from.kind == Kind::Decimal) return conversions::from_decimal(to, zone, visit);
  return conversions::from_integer(to, zone, visit);
}

}  // namespace dipper::engine
