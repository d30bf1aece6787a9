#include "engine/functions/decimal_kernel.h"

#include "engine/typing/common_type.h"

namespace dipper::engine {
namespace {

/// A NULL's number is arbitrary, and unsigned arithmetic may overflow.
using Bits = unsigned __int128;

Bits bits_of(std::int64_t number) { return static_cast<Bits>(Int128{number}); }
Bits bits_of(const duckdb_hugeint& number) { return (static_cast<Bits>(number.upper) << 64) | number.lower; }

/// Calls `visit` with a function from a row to its unscaled number.
template <typename Visit>
void with_unscaled(const formats::ColumnReader& column, Visit visit) {
  const auto read = [&](const auto* numbers) {
    visit([numbers, mask = column.is_constant() ? 0 : SIZE_MAX](std::size_t row) {
      return bits_of(numbers[row & mask]);
    });
  };
  switch (column.width()) {
    case 1:
      return read(column.numbers<std::int8_t>());
    case 2:
      return read(column.numbers<std::int16_t>());
    case 4:
      return read(column.numbers<std::int32_t>());
    case 8:
      return read(column.numbers<std::int64_t>());
    default:
      return read(column.numbers<duckdb_hugeint>());
  }
}

template <typename Combine>
void combine_rows(Arguments operands, formats::ColumnWriter& result, std::size_t rows, Combine combine) {
  auto* const out = result.numbers<duckdb_hugeint>();
  with_unscaled(operands[0], [&](auto left) {
    with_unscaled(operands[1], [&](auto right) {
      for (std::size_t row = 0; row < rows; ++row) {
        const Bits number = combine(left(row), right(row));
        out[row] = {static_cast<std::uint64_t>(number), static_cast<std::int64_t>(number >> 64)};
      }
    });
  });
  for (const formats::ColumnReader& operand : operands) {
    for (std::size_t row = 0; operand.may_hold_null() && row < rows; ++row) {
      if (operand.is_null(row)) result.set_null(row);
    }
  }
}

/// Whether the types prove that the result has 128 bits, and needs no rounding and no check.
bool is_exact(Operation operation, Arguments operands, const Type& result) {
  if (operation >= Operation::Divide || formats::storage_width(result) != sizeof(Int128)) return false;
  const auto [type, cut] = decimal_result(operation, decimal_for(operands[0].type()), decimal_for(operands[1].type()));
  return !cut && type.scale == result.scale && type.precision <= result.precision;
}

}  // namespace

Kernel decimal_kernel(Operation operation) {
  return [operation](Arguments operands, formats::ColumnWriter& result, std::size_t rows) {
    const Type& type = result.type();
    if (!is_exact(operation, operands, type)) return calculate(operation, operands, result, rows);
    if (operation == Operation::Multiply) return combine_rows(operands, result, rows, std::multiplies<>());
    const auto shift = [&](std::size_t side) { return power_of_ten(type.scale - operands[side].type().scale); };
    const auto left = static_cast<Bits>(shift(0));
    const auto right = static_cast<Bits>(operation == Operation::Add ? shift(1) : -shift(1));
    combine_rows(operands, result, rows, [left, right](Bits a, Bits b) { return (a * left) + (b * right); });
  };
}

}  // namespace dipper::engine
