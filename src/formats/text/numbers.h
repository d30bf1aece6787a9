#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/types/decimal.h"
#include "common/types/type.h"

/// Numbers as Java and Hive spell them.
namespace dipper::formats {

/// `Double.toString` and `Float.toString` of Java 17, such as `40.0` and `2.5E7`.
std::string double_text(double number);
std::string float_text(float number);

/// `Double.parseDouble` and `Float.parseFloat`, without their hexadecimal form.
std::optional<double> parse_double(std::string_view text);
std::optional<float> parse_float(std::string_view text);

/// A sign, digits, and a fraction that is dropped. Empty for other text, and on overflow.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// Whether the number is in the range of an integer type.
constexpr bool fits(Int128 number, Kind kind) {
  const Int128 limit = Int128{1} << ((8 << (static_cast<int>(kind) - static_cast<int>(Kind::TinyInt))) - 1);
  return number >= -limit && number < limit;
}

}  // namespace dipper::formats
