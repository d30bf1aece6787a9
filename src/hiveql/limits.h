#pragma once

#include <cstddef>
#include <string>

#include "common/error.h"

namespace dipper::hiveql {

inline constexpr std::size_t kMaxStatementBytes = std::size_t{4} << 20;
/// Brackets, calls, subqueries and types inside one another.
inline constexpr int kMaxNesting = 200;
/// The levels of an expression's tree. Each operator in `a + b + c` is one, but a chain of AND, OR or `||` is one in
/// all.
inline constexpr int kMaxHeight = 1200;
/// The joins of one FROM clause, and the set operations of one query.
inline constexpr std::size_t kMaxChain = 1000;
/// The INSERTs of one statement, and the clauses of one MERGE.
inline constexpr std::size_t kMaxBranches = 100;

inline Error statement_too_long() {
  return {ErrorCode::LimitExceeded, "the statement is longer than " + std::to_string(kMaxStatementBytes >> 20) + " MiB",
          Hint{"check for a missing ';' or quote, or load long lists into a temporary table"}};
}

}  // namespace dipper::hiveql
