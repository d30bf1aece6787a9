#include "engine/duck/filter_bounds.h"

#include <duckdb/planner/expression/list.hpp>

#include <optional>

#include "engine/duck/functions.h"
#include "engine/duck/operand.h"
#include "engine/functions/pattern_literals.h"

namespace dipper::engine::duck {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using scan::Predicate;

Predicate combined(bool any, std::vector<Predicate> parts) {
  return any ? Predicate::any_of(std::move(parts)) : Predicate::all_of(std::move(parts));
}

Predicate contains_all(const Operand& operand, const std::vector<std::string>& texts) {
  std::vector<Predicate> parts;
  for (const std::string& text : texts) parts.push_back(operand.contains(text));
  return Predicate::all_of(std::move(parts));
}

/// Whether a position compares so only if it is not 0.
bool rules_out_zero(ExpressionType sign, std::int64_t position) {
  if (sign == ExpressionType::COMPARE_NOTEQUAL) return position == 0;
  if (sign == ExpressionType::COMPARE_GREATERTHAN) return position >= 0;
  return (sign == ExpressionType::COMPARE_EQUAL || sign == ExpressionType::COMPARE_GREATERTHANOREQUALTO) &&
         position > 0;
}

/// With `negated`, a call gives what must hold if the filter is false. Whatever is not understood counts as true either
/// way.
class BoundsReader {
 public:
  BoundsReader(const duckdb::LogicalGet& get, const scan::Table& table) : get_(get), table_(table) {}

  [[nodiscard]] Predicate read(const Expression& filter, bool negated) const {
    switch (filter.GetExpressionClass()) {
      case ExpressionClass::BOUND_CONJUNCTION: {
        std::vector<Predicate> parts;
        for (const auto& child : filter.Cast<duckdb::BoundConjunctionExpression>().children) {
          parts.push_back(read(*child, negated));
        }
        return combined((filter.GetExpressionType() == ExpressionType::CONJUNCTION_OR) != negated, std::move(parts));
      }
      case ExpressionClass::BOUND_COMPARISON: {
        const auto& comparison = filter.Cast<duckdb::BoundComparisonExpression>();
        const ExpressionType sign = filter.GetExpressionType();
        return constant_of(*comparison.left) != nullptr
                   ? compare(*comparison.right, duckdb::FlipComparisonExpression(sign), *comparison.left, negated)
                   : compare(*comparison.left, sign, *comparison.right, negated);
      }
      case ExpressionClass::BOUND_BETWEEN: {
        const auto& range = filter.Cast<duckdb::BoundBetweenExpression>();
        const ExpressionType above =
            range.lower_inclusive ? ExpressionType::COMPARE_GREATERTHANOREQUALTO : ExpressionType::COMPARE_GREATERTHAN;
        const ExpressionType below =
            range.upper_inclusive ? ExpressionType::COMPARE_LESSTHANOREQUALTO : ExpressionType::COMPARE_LESSTHAN;
        return combined(negated, {compare(*range.input, above, *range.lower, negated),
                                  compare(*range.input, below, *range.upper, negated)});
      }
      case ExpressionClass::BOUND_OPERATOR:
        return read_operator(filter.Cast<duckdb::BoundOperatorExpression>(), negated);
      case ExpressionClass::BOUND_FUNCTION:
        return negated ? Predicate() : read_call(filter.Cast<duckdb::BoundFunctionExpression>());
      default:
        return {};
    }
  }

 private:
  [[nodiscard]] std::optional<Operand> operand(const Expression& expression) const {
    return Operand::of(expression, get_, table_);
  }

  [[nodiscard]] Predicate compare(const Expression& left, ExpressionType sign, const Expression& right,
                                  bool negated) const {
    const duckdb::Value* constant = constant_of(right);
    if (constant == nullptr) return {};
    if (const std::optional<Operand> subject = operand(left)) return subject->compare(sign, *constant, negated);
    const std::string_view name = function_name(left);
    if (negated || (name != "instr" && name != "locate") || !rules_out_zero(sign, constant->GetValue<std::int64_t>())) {
      return {};
    }
    const auto& arguments = left.Cast<duckdb::BoundFunctionExpression>().children;
    const std::optional<Operand> text = operand(*arguments[name == "instr" ? 0 : 1]);
    const duckdb::Value* part = constant_of(*arguments[name == "instr" ? 1 : 0]);
    return text && part != nullptr ? text->contains(duckdb::StringValue::Get(*part)) : Predicate();
  }

  [[nodiscard]] Predicate read_operator(const duckdb::BoundOperatorExpression& filter, bool negated) const {
    const ExpressionType type = filter.GetExpressionType();
    if (type == ExpressionType::OPERATOR_NOT) return read(*filter.children[0], !negated);
    if (type == ExpressionType::OPERATOR_COALESCE && filter.children.size() == 2 && !negated) {
      const duckdb::Value* otherwise = constant_of(*filter.children[1]);
      return otherwise != nullptr && !otherwise->GetValue<bool>() ? read(*filter.children[0], false) : Predicate();
    }
    const std::optional<Operand> subject = filter.children.empty() ? std::nullopt : operand(*filter.children[0]);
    if (!subject) return {};
    if (type == ExpressionType::OPERATOR_IS_NULL || type == ExpressionType::OPERATOR_IS_NOT_NULL) {
      return subject->is_null(negated != (type == ExpressionType::OPERATOR_IS_NOT_NULL));
    }
    if (type != ExpressionType::COMPARE_IN && type != ExpressionType::COMPARE_NOT_IN) return {};
    std::vector<Predicate> tests;
    for (std::size_t index = 1; index < filter.children.size(); ++index) {
      const duckdb::Value* constant = constant_of(*filter.children[index]);
      if (constant == nullptr) return {};
      tests.push_back(subject->compare(ExpressionType::COMPARE_EQUAL, *constant));
    }
    Predicate among = Predicate::any_of(std::move(tests));
    if (negated == (type == ExpressionType::COMPARE_NOT_IN)) return among;
    among.values = among.values.complement();
    return subject->metadata() ? among : Predicate();
  }

  [[nodiscard]] Predicate read_call(const duckdb::BoundFunctionExpression& call) const {
    const bool is_binary = call.children.size() == 2;
    const std::optional<Operand> subject = is_binary ? operand(*call.children[0]) : std::nullopt;
    const duckdb::Value* constant = is_binary ? constant_of(*call.children[1]) : nullptr;
    if (!subject || constant == nullptr) return {};
    const std::string_view name = function_name(call);
    if (name == "list_contains") return subject->element().compare(ExpressionType::COMPARE_EQUAL, *constant);
    if (constant->type().id() != duckdb::LogicalTypeId::VARCHAR) return {};
    const std::string& text = duckdb::StringValue::Get(*constant);
    // DuckDB turns the simple patterns of LIKE into the first three.
    if (name == "contains" || name == "suffix") return subject->contains(text);
    if (name == "prefix") return subject->starts_with(text);
    if (name == "~~" || name == "like") {
      std::vector<std::string> literals = like_literals(text);
      const Predicate start = subject->starts_with(std::exchange(literals[0], {}));
      return Predicate::all_of({contains_all(*subject, literals), start});
    }
    if (name != "rlike") return {};
    std::vector<Predicate> alternatives;
    for (const auto& literals : regex_literals(text)) alternatives.push_back(contains_all(*subject, literals));
    return Predicate::any_of(std::move(alternatives));
  }

  const duckdb::LogicalGet& get_;
  const scan::Table& table_;
};

}  // namespace

scan::Predicate bounds_of(const duckdb::vector<duckdb::unique_ptr<Expression>>& filters, const duckdb::LogicalGet& get,
                          const scan::Table& table) {
  std::vector<Predicate> parts;
  for (const auto& filter : filters) parts.push_back(BoundsReader(get, table).read(*filter, false));
  return Predicate::all_of(std::move(parts));
}

}  // namespace dipper::engine::duck
