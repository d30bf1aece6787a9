#include "engine/functions/decimal_arithmetic.h"

#include <boost/multiprecision/cpp_int.hpp>

#include <algorithm>
#include <bit>

#include "engine/functions/rowwise.h"

namespace dipper::engine {
namespace {

/// Holds 38 digits shifted by 76 more.
using Wide = boost::multiprecision::int512_t;

Int128 shifted(Int128 number, int digits) { return digits > 0 ? number * power_of_ten(digits) : number; }

Wide shifted(Wide number, int digits) {
  for (; digits > 0; digits -= kMaxPrecision) number *= Wide(power_of_ten(std::min(digits, kMaxPrecision)));
  return number;
}

/// Takes the quotient of twice the dividend.
template <typename Integer>
Integer halved_up(Integer twice) {
  return (twice + 1 + (twice >> ((8 * sizeof twice) - 1))) >> 1;
}

Int128 divide_half_up(Int128 dividend, Int128 divisor) { return halved_up(dividend * 2 / divisor); }

Wide divide_half_up(const Wide& dividend, const Wide& divisor) {
  const Wide twice = dividend * 2 / divisor;
  return (twice + twice.sign()) / 2;
}

/// An operation's steps: the digits by which each operand is shifted first, and the scale that the result then has.
struct Shifts {
  int left = 0;
  int right = 0;
  int scale = 0;
};

Shifts shifts_for(Operation operation, int left_scale, int right_scale, int result_scale) {
  if (operation == Operation::Multiply) return {0, 0, left_scale + right_scale};
  if (operation == Operation::Divide) {
    const int digits = result_scale + right_scale - left_scale;
    return {std::max(digits, 0), std::max(-digits, 0), result_scale};
  }
  const int scale = std::max(left_scale, right_scale);
  return {scale - left_scale, scale - right_scale, scale};
}

/// At least the bits that the number needs once it is shifted.
int shifted_bits(Int128 number, int digits) {
  const auto size = static_cast<unsigned __int128>(magnitude(number));
  const auto high = static_cast<std::uint64_t>(size >> 64);
  const int bits = high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<std::uint64_t>(size));
  return bits + (((digits * 10) + 2) / 3);
}

/// Leaves room for a carry, and for the doubling in `divide_half_up`.
constexpr int kNarrowBits = 125;

template <typename Integer>
std::optional<Decimal> calculate_in(Operation operation, const Decimal& left, const Decimal& right,
                                    const Shifts& shifts, const Type& result) {
  Integer a = shifted(Integer(left.unscaled), shifts.left);
  const Integer b = shifted(Integer(right.unscaled), shifts.right);
  const int scale = shifts.scale;
  switch (operation) {
    case Operation::Add:
      a += b;
      break;
    case Operation::Subtract:
      a -= b;
      break;
    case Operation::Remainder:
      a %= b;
      break;
    case Operation::Multiply:
      a *= b;
      break;
    case Operation::Divide:
      a = divide_half_up(a, b);
      break;
  }
  a = scale > result.scale ? divide_half_up(a, shifted(Integer{1}, scale - result.scale))
                           : shifted(a, result.scale - scale);
  const Integer limit(power_of_ten(result.precision));
  if (a >= limit || a <= -limit) return std::nullopt;
  return Decimal{static_cast<Int128>(a), result.scale};
}

[[gnu::noinline]] std::optional<Decimal> calculate_widely(Operation operation, const Decimal& left,
                                                          const Decimal& right, const Shifts& shifts,
                                                          const Type& result) {
  return calculate_in<Wide>(operation, left, right, shifts, result);
}

/// Whether 64 bits hold every divisor, and twice every shifted dividend.
bool is_narrow_division(Arguments operands, const Shifts& shifts, std::size_t rows) {
  constexpr int kBits = 61;
  const formats::ColumnReader& dividends = operands[0];
  if (shifts.right > 0 || std::max(dividends.width(), operands[1].width()) > sizeof(std::int64_t)) return false;
  std::int64_t bits = 1;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::int64_t number = dividends.is_null(row) ? 0 : dividends.integer(row);
    bits |= number ^ (number >> 63);
  }
  return shifted_bits(bits, shifts.left) <= kBits;
}

}  // namespace

DecimalResult decimal_result(Operation operation, const Type& left, const Type& right) {
  constexpr int kLeastScale = 6;
  const int left_whole = left.precision - left.scale;
  const int right_whole = right.precision - right.scale;
  int scale = std::max(left.scale, right.scale);
  int whole = std::max(left_whole, right_whole) + 1;
  if (operation == Operation::Remainder) whole = std::min(left_whole, right_whole);
  if (operation == Operation::Multiply) {
    scale = left.scale + right.scale;
    whole = left_whole + right_whole + 1;
  }
  if (operation == Operation::Divide) {
    scale = std::max(kLeastScale, left.scale + right.precision + 1);
    whole = left_whole + right.scale;
  }
  if (whole + scale <= kMaxPrecision) return {Type::decimal(whole + scale, scale)};
  return {Type::decimal(kMaxPrecision, std::max(kMaxPrecision - whole, std::min(scale, kLeastScale))), true};
}

void calculate(Operation operation, Arguments operands, formats::ColumnWriter& result, std::size_t rows) {
  const Type& type = result.type();
  const Shifts shifts = shifts_for(operation, operands[0].type().scale, operands[1].type().scale, type.scale);
  const int rescaling = shifted_bits(1, std::abs(type.scale - shifts.scale));
  const int most_bits = type.scale > shifts.scale || rescaling > kNarrowBits ? kNarrowBits - rescaling : kNarrowBits;
  const auto general = [=, &type](Decimal left, Decimal right) -> std::optional<Decimal> {
    if (operation >= Operation::Divide && right.unscaled == 0) return std::nullopt;
    const int left_bits = shifted_bits(left.unscaled, shifts.left);
    const int right_bits = shifted_bits(right.unscaled, shifts.right);
    const int bits = operation == Operation::Multiply ? left_bits + right_bits : std::max(left_bits, right_bits);
    return bits <= most_bits ? calculate_in<Int128>(operation, left, right, shifts, type)
                             : calculate_widely(operation, left, right, shifts, type);
  };
  if (operation == Operation::Divide && is_narrow_division(operands, shifts, rows)) {
    const auto factor = static_cast<std::int64_t>(2 * power_of_ten(shifts.left));
    return rowwise([factor, scale = type.scale](std::int64_t a, std::int64_t b) {
      return b != 0 ? std::optional(Decimal{halved_up(a * factor / b), scale}) : std::nullopt;
    })(operands, result, rows);
  }
  rowwise(general)(operands, result, rows);
}

int compare(const Decimal& left, const Decimal& right) {
  const Shifts shifts = shifts_for(Operation::Subtract, left.scale, right.scale, 0);
  if (std::max(shifted_bits(left.unscaled, shifts.left), shifted_bits(right.unscaled, shifts.right)) > kNarrowBits) {
    return Wide(shifted(Wide(left.unscaled), shifts.left) - shifted(Wide(right.unscaled), shifts.right)).sign();
  }
  const Int128 difference = shifted(left.unscaled, shifts.left) - shifted(right.unscaled, shifts.right);
  return static_cast<int>(difference > 0) - static_cast<int>(difference < 0);
}

}  // namespace dipper::engine
