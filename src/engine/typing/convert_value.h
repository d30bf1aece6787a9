#pragma once

#include <cmath>

#include "common/error.h"
#include "common/types/type.h"
#include "common/types/value.h"
#include "formats/text/numbers.h"
#include "formats/text/time_zone.h"

namespace dipper::engine {

bool can_convert(const Type& from, const Type& to);

/// Hive's CAST between types for which `can_convert` holds. Text that does not parse gives NULL, and so does a DECIMAL
/// that does not fit. Throws Overflow where Hive would wrap an integer around.
Value convert_value(const Value& value, const Type& from, const Type& to, const formats::TimeZone& zone);

Error integer_overflow(const std::string& number, const Type& type);

/// Throws Overflow unless the number fits the integer type.
inline std::int64_t checked_integer(std::int64_t number, const Type& to) {
  if (!formats::fits(number, to.kind)) throw integer_overflow(std::to_string(number), to);
  return number;
}

/// The whole part of a number. Throws Overflow, and is empty for NaN.
inline std::optional<std::int64_t> truncate_real(double number, const Type& to) {
  if (std::isnan(number)) return std::nullopt;
  const bool fits = number >= -0x1p63 && number < 0x1p63 &&
                    (to.kind == Kind::BigInt || formats::fits(static_cast<std::int64_t>(number), to.kind));
  if (!fits) throw integer_overflow(formats::double_text(number), to);
  return static_cast<std::int64_t>(number);
}

/// As `convert_value` from text to an integer type, but without building a Value.
std::optional<std::int64_t> integer_from_text(std::string_view text, const Type& to);

}  // namespace dipper::engine
