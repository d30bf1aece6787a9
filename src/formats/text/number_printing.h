#pragma once

#include <charconv>
#include <cstdint>

#include "common/types/decimal_text.h"

/// Writes numbers as Java spells them. Each function needs kScalarRoom bytes, and returns the end of its text.
namespace dipper::formats {

inline char* write_integer(char* out, std::int64_t number) { return std::to_chars(out, out + kScalarRoom, number).ptr; }
/// `Double.toString` and `Float.toString` of Java 17, such as `40.0` and `2.5E7`.
char* write_double(char* out, double number);
char* write_float(char* out, float number);

}  // namespace dipper::formats
