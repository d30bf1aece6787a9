#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/types/type.h"
#include "common/types/value.h"

namespace dipper::engine {

/// An expression in DuckDB's SQL that gives Hive's result, with its Hive type. The text needs no brackets around it,
/// and DuckDB types it as `sql_type(type)`.
struct Typed {
  std::string sql;
  Type type;
  /// Set if the value is known before the query runs.
  std::optional<Value> constant;
  /// Whether the expression is written as a constant, perhaps with a sign or cast. Hive sizes a DECIMAL by its digits.
  bool literal = false;
  /// The most copies that the engine's plan will have of any one part of the expression.
  std::size_t copies = 1;
  /// Whether the expression holds a subquery or a window, which DuckDB plans as a step of its own.
  bool has_subplan = false;

  [[nodiscard]] bool is_known() const { return constant && !constant->is_null(); }
};

std::string sql_type(const Type& type);
/// Quotes text for DuckDB's SQL. Users' text must enter the SQL only through this function.
std::string sql_text(std::string_view text);
/// The operands' SQL, separated by commas.
std::string sql_list(std::span<const Typed> operands);

/// The value must be NULL, or of a type that is not nested.
Typed constant(Value value, Type type);
Typed null_of(Type type);
Typed integer_constant(std::int64_t number, Kind kind = Kind::Int);
Typed text_constant(std::string_view text);

/// DuckDB's own cast. Use only where that cast is known to be exact.
Typed native_cast(const Typed& operand, const Type& type);
/// For a call of a DuckDB function whose result type follows from its arguments. DuckDB turns such a call into an
/// untyped NULL if an argument is a constant NULL, so the type is stated. In any other case DuckDB drops the cast.
Typed with_stated_type(const Typed& call);

}  // namespace dipper::engine
