// Functions that choose among their arguments.
#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "engine/functions/call.h"
#include "engine/functions/conversion.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "engine/typing/common_type.h"

namespace dipper::engine {
namespace {

Typed bind_if(Binding& call) {
  const Type type = meet_narrowly(std::span(call.arguments).subspan(1));
  call.convert(1, type);
  call.convert(2, type);
  return call.sql("(CASE WHEN {} THEN {} ELSE {} END)", type);
}

Typed bind_coalesce(Binding& call) {
  // Hive turns a coalesce that it cannot fold into a CASE, and types it as one.
  const bool as_case = call.name == "coalesce" && !call.arguments[0].constant;
  const Type type = as_case ? meet_narrowly(call.arguments) : meet(call.arguments);
  convert_all(call.arguments, type, call.dialect);
  return {fmt::format("coalesce({})", sql_list(call.arguments)), type};
}

Typed bind_nullif(Binding& nullif) {
  nullif.arguments[1] = call("=", nullif.arguments, nullif.dialect);
  return nullif.sql("(CASE WHEN {1} THEN NULL ELSE {0} END)", nullif.type(0));
}

Function extreme(std::string_view name, std::string_view summary, std::weak_ordering better) {
  const auto bind = [](Binding& call) {
    convert_all(call.arguments, meet(call.arguments, comparison_type), call.dialect);
    return call.kernel(call.type(0));
  };
  const Kernel kernel = for_any_primitive([better]<typename T>() {
    return slicing([better](T best, Rest others) -> std::optional<T> {
      for (const formats::ColumnReader& column : others.columns) {
        if (column.is_null(others.row)) return std::nullopt;
        const T other = read_as<T>(column, others.row);
        best = order(other, best) == better ? other : best;
      }
      return best;
    });
  });
  return {name, summary, {{"(primitive a, primitive b, primitive more...) -> any", bind, kernel}}};
}

Value assert_true(std::optional<bool> condition) {
  if (condition != true) throw Error(ErrorCode::InvalidArgument, "the condition of assert_true does not hold");
  return {};
}

}  // namespace

Functions conditional_functions() {
  return {
      {"if", "`a` if the test is true, and otherwise `b`.", {{"(boolean test, any a, any b) -> any", bind_if}}},
      {"coalesce nvl", "The first argument that is not NULL.", {{"(any a, any more...) -> any", bind_coalesce}}},
      {"nullif", "NULL if `a` equals `b`, and otherwise `a`.", {{"(any a, any b) -> same", repeating(2, bind_nullif)}}},
      extreme("greatest", "The greatest argument, or NULL if any is NULL.", std::weak_ordering::greater),
      extreme("least", "The least argument, or NULL if any is NULL.", std::weak_ordering::less),
      {"assert_true",
       "Fails the statement unless the test is true.",
       {{"(boolean test) -> void", rowwise(assert_true)}},
       Function::Use::Volatile},
  };
}

}  // namespace dipper::engine
