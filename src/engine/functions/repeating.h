#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "engine/typing/typed.h"

namespace dipper::engine {

/// Whether to evaluate an operand once rather than give the plan `times` copies of it. Copies of copies would grow
/// exponentially. A few copies are better, since filters, joins and scans can see through them.
bool is_costly_to_repeat(const Typed& operand, std::size_t times);

using OperandsUse = std::function<Typed(std::vector<Typed> operands)>;

/// Gives `use` a short name for each operand that is not a constant, and evaluates each of those once for a row.
/// What `use` returns must hold no subquery or window of its own.
Typed with_named(std::vector<Typed> operands, const OperandsUse& use);

/// For an expression that has up to `times` copies of each operand, in its text or once DuckDB has expanded it. Gives
/// `use` the operands as they are, or else goes through `with_named`.
Typed with_repeated(std::vector<Typed> operands, std::size_t times, const OperandsUse& use);
/// The same, for an expression that tests its first operand against each of the others.
Typed with_first_repeated(std::vector<Typed> operands, const OperandsUse& use);

}  // namespace dipper::engine
