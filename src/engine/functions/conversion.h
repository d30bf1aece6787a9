#pragma once

#include <string_view>
#include <vector>

#include "engine/dialect.h"
#include "engine/typing/typed.h"

namespace dipper::engine {

/// Applies Hive's implicit conversion. Throws WrongType.
Typed convert(Typed operand, const Type& to, const Dialect& dialect);
void convert_all(std::vector<Typed>& operands, const Type& to, const Dialect& dialect);
/// CAST, which `hive.strict.timestamp.conversion` may refuse.
Typed cast(Typed operand, const Type& to, const Dialect& dialect);
/// CAST with FORMAT, between a time and text.
Typed cast_with_format(Typed operand, const Type& to, std::string_view format, const Dialect& dialect);

/// The type in which two operands are compared. A constant operand is first adapted to the other operand.
/// Throws WrongType, also for a comparison that `hive.strict.checks.type.safety` refuses.
Type prepare_comparison(Typed& left, Typed& right, const Dialect& dialect);

}  // namespace dipper::engine
