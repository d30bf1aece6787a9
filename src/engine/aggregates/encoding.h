#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "common/buffer.h"
#include "formats/vectors/column.h"

/// A value of any type as bytes.
namespace dipper::engine {

/// Appends the value's encoding.
void encode_value(const formats::ColumnReader& column, std::size_t row, Buffer& bytes);
void decode_value(std::string_view encoding, formats::ColumnWriter& column, std::size_t row);

/// The part of an encoding that compares as Value does. The last byte says whether the value holds a negative zero. If
/// so, the key, in which that zero is positive, is followed by the same bytes with the zero's sign.
inline std::string_view key_of_encoding(std::string_view encoding) {
  return encoding.substr(0, encoding.back() == 0 ? encoding.size() - 1 : encoding.size() / 2);
}

/// A number that sorts as the double does, with one NaN that comes last.
inline std::uint64_t ordered_bits(double number) {
  if (std::isnan(number)) return UINT64_MAX;
  const auto bits = std::bit_cast<std::uint64_t>(number);
  return std::signbit(number) ? ~bits : bits | (std::uint64_t{1} << 63);
}

inline double from_ordered_bits(std::uint64_t bits) {
  if (bits == UINT64_MAX) return NAN;
  return std::bit_cast<double>((bits >> 63) == 0 ? ~bits : bits ^ (std::uint64_t{1} << 63));
}

}  // namespace dipper::engine
