#pragma once

#include <cstdint>

#include "common/types/decimal.h"
#include "common/types/type.h"
#include "engine/functions/kernel.h"

namespace dipper::engine {

enum class Operation : std::uint8_t { Add, Subtract, Multiply, Divide, Remainder };

/// Hive's type for an operation on two DECIMAL types.
struct DecimalResult {
  Type type;
  /// Whether the exact result needs more than 38 digits, so that the result is rounded and may overflow.
  bool cut = false;
};
DecimalResult decimal_result(Operation operation, const Type& left, const Type& right);

/// Rounds half up to the result's scale. An overflow and a division by zero give NULL.
void calculate(Operation operation, Arguments operands, formats::ColumnWriter& result, std::size_t rows);

/// Returns -1, 0 or 1.
int compare(const Decimal& left, const Decimal& right);

}  // namespace dipper::engine
