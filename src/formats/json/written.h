#pragma once

#include <boost/endian/conversion.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "common/strings/text.h"
#include "formats/vectors/column.h"

/// The commonest scalars, straight from their bytes. kReadPadding readable bytes must follow each text.
namespace dipper::formats::json {

inline constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;

/// The value of 1 to 8 digits, or -1. It takes them all at once, since a loop's end would be mispredicted.
[[gnu::always_inline]] inline std::int64_t short_digits(std::string_view digits) {
  if (digits.size() - 1 >= 8) return -1;
  std::uint64_t word = boost::endian::load_little_u64(unsigned_data(digits)) ^ (kEachByte * '0');
  word <<= 8 * (8 - digits.size());
  if (((word | (word + (kEachByte * 6))) & (kEachByte * 0xF0)) != 0) return -1;
  word = ((word * 10) + (word >> 8)) & 0x00FF'00FF'00FF'00FF;
  word = ((word * 100) + (word >> 16)) & 0x0000'FFFF'0000'FFFF;
  return static_cast<std::int64_t>(((word * 10'000) + (word >> 32)) & 0xFFFF'FFFF);
}

/// The same, without a needless zero in front.
[[gnu::always_inline]] inline std::int64_t short_natural(std::string_view digits) {
  return digits[0] == '0' && digits.size() > 1 ? -1 : short_digits(digits);
}

/// The value of up to 7 digits, and perhaps a point and up to 8 more, or a negative number. Its digits and their power
/// of ten are exact as doubles, so the quotient is the nearest one.
inline double short_real(std::string_view text) {
  constexpr std::array<double, 9> kPowers{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};
  // Of the bytes in a number, only the digits have this bit.
  const std::uint64_t others = ~boost::endian::load_little_u64(unsigned_data(text)) & (kEachByte * 0x10);
  const std::size_t point = std::min<std::size_t>(std::countr_zero(others) / 8, text.size());
  const auto whole = static_cast<double>(point < 8 ? short_natural(text.substr(0, point)) : -1);
  if (point == text.size() || whole < 0) return whole;
  const std::int64_t fraction = text[point] == '.' ? short_digits(text.substr(point + 1)) : -1;
  if (fraction < 0) return -1;
  const double power = kPowers[text.size() - point - 1];
  return ((whole * power) + static_cast<double>(fraction)) / power;
}

/// Stores a string in its quotes that has no escape, or another token, if it is the usual spelling for a column of this
/// kind. BIGINT stands for INT too.
template <Kind kKind>
[[gnu::always_inline]] inline bool store_plain(std::string_view written, ColumnWriter& column, std::size_t row) {
  if constexpr (kKind == Kind::String) {
    if (written[0] != '"') return false;
    column.set_padded_text(row, {written.begin() + 1, written.end() - 1});
  } else if constexpr (kKind == Kind::BigInt) {
    const std::int64_t number = short_natural(written);
    if (number < 0) return false;
    column.set_integer(row, number);
  } else if constexpr (kKind == Kind::Double) {
    const double number = is_digit(written[0]) ? short_real(written) : -1;
    if (number < 0) return false;
    column.set_real(row, number);
  } else {
    if (written != "false" && written != "true") return false;
    column.set_integer(row, written.size() == 4 ? 1 : 0);
  }
  return true;
}

/// The same for a column of any kind.
inline bool store_plain(std::string_view written, ColumnWriter& column, std::size_t row) {
  switch (column.type().kind) {
    case Kind::String:
      return store_plain<Kind::String>(written, column, row);
    case Kind::Int:
    case Kind::BigInt:
      return store_plain<Kind::BigInt>(written, column, row);
    case Kind::Double:
      return store_plain<Kind::Double>(written, column, row);
    default:
      return false;
  }
}

}  // namespace dipper::formats::json
