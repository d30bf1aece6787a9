#include "engine/files/iceberg/filters.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/list.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "engine/duck/bridge.h"
#include "engine/duck/functions.h"
#include "engine/duck/operand.h"
#include "engine/files/plan.h"
#include "iceberg/schema.h"

namespace dipper::engine::duck {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using iceberg::NestedField;
using iceberg::Predicate;
using iceberg::TypeId;
using Op = Predicate::Op;

/// Whether the cast keeps the order of values, and makes no two of them equal.
bool is_widening(const duckdb::LogicalType& from, const duckdb::LogicalType& to) {
  using Id = duckdb::LogicalTypeId;
  if (from.id() == Id::DECIMAL) {
    return to.id() == Id::DECIMAL && duckdb::DecimalType::GetScale(to) >= duckdb::DecimalType::GetScale(from);
  }
  if (to.id() == Id::DOUBLE) return from.id() == Id::FLOAT || from.id() == Id::INTEGER;
  if (from.IsIntegral()) return to.IsIntegral() || to.id() == Id::DECIMAL;
  return from.id() == Id::DATE && to.id() == Id::TIMESTAMP;
}

/// SQL sees microseconds, each of which stands for a thousand stored values.
Predicate nanos_compared(std::int32_t id, Op op, std::int64_t micros) {
  constexpr std::int64_t kNanos = 1000;
  if (op == Op::NotEqual || micros <= INT64_MIN / kNanos || micros >= INT64_MAX / kNanos) return {};
  const Value first = Value::of_integer(micros * kNanos);
  const Value last = Value::of_integer(first.integer() + kNanos - 1);
  if (op == Op::In) return Predicate::all_of({{Op::GreaterOrEqual, id, {first}}, {Op::LessOrEqual, id, {last}}});
  return {op, id, {op == Op::Less || op == Op::GreaterOrEqual ? first : last}};
}

/// `value` is as SQL has it, and not NULL.
Predicate field_compared(const NestedField& field, Op op, const Value& value) {
  switch (field.type.id) {
    case TypeId::Float:
    case TypeId::Double:
      return std::isnan(value.real()) ? Predicate() : Predicate{op, field.id, {value}};
    case TypeId::TimestampNs:
    case TypeId::TimestamptzNs:
      return nanos_compared(field.id, op, value.integer());
    case TypeId::Uuid: {
      std::string digits = value.text();
      std::erase(digits, '-');
      const std::optional<std::string> bytes = from_hex(digits);
      return op == Op::In && bytes ? Predicate{op, field.id, {Value::of_text(*bytes)}} : Predicate();
    }
    case TypeId::Time:
      return {};
    default:
      return {op, field.id, {value}};
  }
}

/// What it cannot say becomes a predicate that always holds.
class PredicateMaker {
 public:
  /// Without `get`, a reference's index is that of a column of the schema.
  PredicateMaker(duckdb::ClientContext& client, const iceberg::Schema& schema, const duckdb::LogicalGet* get)
      : client_(client), schema_(schema), get_(get) {}

  [[nodiscard]] Predicate of(const Expression& test) const {
    std::vector<Predicate> parts;
    switch (test.GetExpressionClass()) {
      case ExpressionClass::BOUND_COMPARISON: {
        const auto& sides = test.Cast<duckdb::BoundComparisonExpression>();
        return sides.left->IsFoldable()
                   ? comparison(*sides.right, duckdb::FlipComparisonExpression(test.type), *sides.left)
                   : comparison(*sides.left, test.type, *sides.right);
      }
      case ExpressionClass::BOUND_CONJUNCTION:
        for (const auto& part : test.Cast<duckdb::BoundConjunctionExpression>().children) parts.push_back(of(*part));
        return test.type == ExpressionType::CONJUNCTION_OR ? Predicate::any_of(std::move(parts))
                                                           : Predicate::all_of(std::move(parts));
      case ExpressionClass::BOUND_BETWEEN: {
        const auto& range = test.Cast<duckdb::BoundBetweenExpression>();
        return Predicate::all_of({comparison(*range.input, range.LowerComparisonType(), *range.lower),
                                  comparison(*range.input, range.UpperComparisonType(), *range.upper)});
      }
      case ExpressionClass::BOUND_OPERATOR:
        return of_operator(test.type, test.Cast<duckdb::BoundOperatorExpression>().children);
      default:
        return flag_is(test, 1);
    }
  }

 private:
  using Operands = duckdb::vector<duckdb::unique_ptr<Expression>>;

  [[nodiscard]] const NestedField* any_field(const Expression& operand) const {
    const auto at = [](const std::vector<NestedField>& fields, std::size_t index) {
      return index < fields.size() ? &fields[index] : nullptr;
    };
    if (operand.GetExpressionClass() == ExpressionClass::BOUND_REF && get_ == nullptr) {
      return at(schema_.fields, operand.Cast<duckdb::BoundReferenceExpression>().index);
    }
    if (operand.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF && get_ != nullptr) {
      const auto& column = operand.Cast<duckdb::BoundColumnRefExpression>();
      if (column.binding.table_index != get_->table_index || column.depth > 0) return nullptr;
      return at(schema_.fields, get_->GetColumnIds()[column.binding.column_index].GetPrimaryIndex());
    }
    if (function_name(operand) != "struct_extract") return nullptr;
    const std::optional<scan::Step> step = step_of(operand);
    const NestedField* parent = any_field(*operand.Cast<duckdb::BoundFunctionExpression>().children[0]);
    return step && parent != nullptr && parent->type.id == TypeId::Struct ? at(parent->type.fields, step->field)
                                                                          : nullptr;
  }

  /// Null unless the operand is a primitive field.
  [[nodiscard]] const NestedField* field_of(const Expression& operand) const {
    const NestedField* field = any_field(operand);
    return field != nullptr && field->type.id > TypeId::Unknown && field->type.id <= TypeId::Binary ? field : nullptr;
  }

  [[nodiscard]] Predicate flag_is(const Expression& operand, std::int64_t value) const {
    const NestedField* field = field_of(operand);
    if (field == nullptr || field->type.id != TypeId::Boolean) return {};
    return Predicate::one_of(field->id, {Value::of_integer(value)});
  }

  [[nodiscard]] Predicate comparison(const Expression& operand, ExpressionType type, const Expression& other) const {
    using enum ExpressionType;
    static const std::map<ExpressionType, Op> kOperators{{COMPARE_EQUAL, Op::In},
                                                         {COMPARE_NOT_DISTINCT_FROM, Op::In},
                                                         {COMPARE_NOTEQUAL, Op::NotEqual},
                                                         {COMPARE_LESSTHAN, Op::Less},
                                                         {COMPARE_LESSTHANOREQUALTO, Op::LessOrEqual},
                                                         {COMPARE_GREATERTHAN, Op::Greater},
                                                         {COMPARE_GREATERTHANOREQUALTO, Op::GreaterOrEqual}};
    const Expression* inner = &operand;
    if (operand.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
      inner = operand.Cast<duckdb::BoundCastExpression>().child.get();
      if (!is_widening(inner->return_type, operand.return_type)) return {};
    }
    const NestedField* field = field_of(*inner);
    duckdb::Value given;
    // The first push-down comes before constants are folded.
    if (field == nullptr || !kOperators.contains(type) || !other.IsFoldable() ||
        !duckdb::ExpressionExecutor::TryEvaluateScalar(client_, other, given) || given.IsNull()) {
      return {};
    }
    const Type own = iceberg::hive_type(*field);
    duckdb::Value bound = given;
    if (!bound.DefaultTryCastAs(logical_type(own))) return {};
    if (duckdb::Value back = bound; !back.DefaultTryCastAs(given.type()) || back.IsNull() || back != given) return {};
    duckdb::Vector constant(bound);
    return field_compared(*field, kOperators.at(type), reader_of(constant, own, 1).value(0));
  }

  [[nodiscard]] Predicate among(const Operands& operands) const {
    std::vector<Predicate> choices;
    for (std::size_t index = 1; index < operands.size(); ++index) {
      choices.push_back(comparison(*operands[0], ExpressionType::COMPARE_EQUAL, *operands[index]));
    }
    if (choices.empty() || std::ranges::count(choices, Op::In, &Predicate::op) < std::ssize(choices)) {
      return Predicate::any_of(std::move(choices));
    }
    std::vector<Value> values;
    for (Predicate& choice : choices) values.push_back(std::move(choice.values[0]));
    return Predicate::one_of(choices[0].field_id, std::move(values));
  }

  [[nodiscard]] Predicate of_operator(ExpressionType type, const Operands& operands) const {
    using enum ExpressionType;
    if (type == COMPARE_IN) return among(operands);
    if (type == OPERATOR_NOT) return flag_is(*operands[0], 0);
    const bool tests_null = type == OPERATOR_IS_NULL || type == OPERATOR_IS_NOT_NULL;
    const NestedField* field = tests_null ? field_of(*operands[0]) : nullptr;
    if (field == nullptr) return {};
    return {type == OPERATOR_IS_NULL ? Op::IsNull : Op::NotNull, field->id};
  }

  duckdb::ClientContext& client_;
  const iceberg::Schema& schema_;
  const duckdb::LogicalGet* get_;
};

/// The range of a time column outside which a filter such as `year(ts) = 2031` fails. Bisection finds its ends.
Predicate range_of_calls(duckdb::ClientContext& client, const NestedField& field, duckdb::column_t column,
                         const FilterHints& hints) {
  const Type type = iceberg::hive_type(field);
  const std::int64_t unit = type.kind == Kind::Date ? 1 : calendar::kMicrosPerDay;
  const std::int64_t first = calendar::Date{2, 1, 1}.days() * unit;
  const std::int64_t last = calendar::Date{9998, 1, 1}.days() * unit;
  const auto may_pass = [&](std::int64_t from, std::int64_t until) {
    return hints.may_pass(client, column, engine_value(Value::of_integer(from), type),
                          engine_value(Value::of_integer(until), type));
  };
  const auto last_failing = [](std::int64_t failing, std::int64_t passing, const auto& passes) {
    while (std::abs(passing - failing) > 1) {
      const std::int64_t middle = std::midpoint(failing, passing);
      (passes(middle) ? passing : failing) = middle;
    }
    return Value::of_integer(failing);
  };
  if (!may_pass(first, last)) return {};
  const auto passes_up_to = [&](std::int64_t time) { return may_pass(first, time); };
  const auto passes_from = [&](std::int64_t time) { return may_pass(time, last); };
  return Predicate::all_of(
      {passes_up_to(first) ? Predicate() : field_compared(field, Op::Greater, last_failing(first, last, passes_up_to)),
       passes_from(last) ? Predicate() : field_compared(field, Op::Less, last_failing(last, first, passes_from))});
}

}  // namespace

Predicate predicate_of(duckdb::ClientContext& client, const iceberg::Schema& schema, const duckdb::LogicalGet& get,
                       const duckdb::vector<duckdb::unique_ptr<Expression>>& filters, const FilterHints& hints) {
  const PredicateMaker maker(client, schema, &get);
  std::vector<Predicate> parts;
  for (const auto& filter : filters) parts.push_back(maker.of(*filter));
  for (std::size_t column = 0; column < schema.fields.size(); ++column) {
    if (hints.has_range_test(column)) parts.push_back(range_of_calls(client, schema.fields[column], column, hints));
  }
  return Predicate::all_of(std::move(parts));
}

Predicate predicate_of(duckdb::ClientContext& client, const iceberg::Schema& schema,
                       const duckdb::vector<duckdb::column_t>& columns, const duckdb::TableFilterSet& filters) {
  const PredicateMaker maker(client, schema, nullptr);
  std::vector<Predicate> parts;
  for (const auto& [index, filter] : filters.filters) {
    if (columns[index] >= schema.fields.size()) continue;
    const NestedField& field = schema.fields[columns[index]];
    if (field.type.id == TypeId::Unknown || field.type.id > TypeId::Binary) continue;
    const duckdb::BoundReferenceExpression column(logical_type(iceberg::hive_type(field)), columns[index]);
    parts.push_back(maker.of(*filter->ToExpression(column)));
  }
  return Predicate::all_of(std::move(parts));
}

}  // namespace dipper::engine::duck
