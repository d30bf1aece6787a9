#include "engine/duck/partition_filter.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/list.hpp>

#include <algorithm>
#include <map>

#include "engine/duck/bridge.h"
#include "engine/partition_values.h"
#include "lake/partition_name.h"

namespace dipper::engine::duck {
namespace {

using catalog::KeyTest;

/// What it cannot say becomes a test that all pass.
struct KeyTestMaker {
  using Expression = duckdb::Expression;
  using Class = duckdb::ExpressionClass;
  using enum duckdb::ExpressionType;
  using enum KeyTest::Operator;

  [[nodiscard]] KeyTest comparison(const Expression& key, duckdb::ExpressionType type, const Expression& bound) const {
    static const std::map<duckdb::ExpressionType, KeyTest::Operator> kOperators{
        {COMPARE_EQUAL, Equal},
        {COMPARE_LESSTHAN, Less},
        {COMPARE_LESSTHANOREQUALTO, LessOrEqual},
        {COMPARE_GREATERTHAN, Greater},
        {COMPARE_GREATERTHANOREQUALTO, GreaterOrEqual}};
    if (key.GetExpressionClass() == Class::BOUND_CAST) {
      const Expression& inner = *key.Cast<duckdb::BoundCastExpression>().child;
      const bool widens = inner.return_type.IsIntegral() && key.return_type.IsIntegral() &&
                          duckdb::GetTypeIdSize(inner.return_type.InternalType()) <
                              duckdb::GetTypeIdSize(key.return_type.InternalType());
      if (widens) return comparison(inner, type, bound);
    }
    duckdb::Value value;
    // The first push-down comes before constants are folded.
    if (key.GetExpressionClass() != Class::BOUND_REF || !kOperators.contains(type) || !bound.IsFoldable() ||
        !duckdb::ExpressionExecutor::TryEvaluateScalar(client, bound, value) ||
        !value.DefaultTryCastAs(key.return_type)) {
      return {};
    }
    const std::size_t index = key.Cast<duckdb::BoundReferenceExpression>().index;
    duckdb::Vector constant(value);
    const Type& own = keys[index].type;
    return key_test(index, own, kOperators.at(type), reader_of(constant, own, 1).value(0)).value_or(KeyTest());
  }

  [[nodiscard]] KeyTest of(const Expression& test) const {
    const duckdb::ExpressionType type = test.GetExpressionType();
    KeyTest whole{type == CONJUNCTION_OR || type == COMPARE_IN ? Or : And};
    if (test.GetExpressionClass() == Class::BOUND_COMPARISON) {
      const auto& sides = test.Cast<duckdb::BoundComparisonExpression>();
      return sides.left->IsFoldable() ? comparison(*sides.right, duckdb::FlipComparisonExpression(type), *sides.left)
                                      : comparison(*sides.left, type, *sides.right);
    }
    if (test.GetExpressionClass() == Class::BOUND_CONJUNCTION) {
      for (const auto& part : test.Cast<duckdb::BoundConjunctionExpression>().children) {
        whole.parts.push_back(of(*part));
      }
    } else if (test.GetExpressionClass() == Class::BOUND_BETWEEN) {
      const auto& range = test.Cast<duckdb::BoundBetweenExpression>();
      whole.parts = {comparison(*range.input, range.LowerComparisonType(), *range.lower),
                     comparison(*range.input, range.UpperComparisonType(), *range.upper)};
    } else if (type == COMPARE_IN) {
      const auto& operands = test.Cast<duckdb::BoundOperatorExpression>().children;
      for (std::size_t index = 1; index < operands.size(); ++index) {
        whole.parts.push_back(comparison(*operands[0], COMPARE_EQUAL, *operands[index]));
      }
    }
    return whole;
  }

  duckdb::ClientContext& client;
  const std::vector<Field>& keys;
};

}  // namespace

catalog::PartitionFilter partition_filter(duckdb::ClientContext& client,
                                          const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& tests,
                                          const std::vector<Field>& keys) {
  catalog::PartitionFilter filter;
  std::vector<KeyTest>& parts = filter.test.parts;
  for (const auto& test : tests) parts.push_back(KeyTestMaker{client, keys}.of(*test));
  std::vector<std::string> values;
  while (values.size() < keys.size()) {
    const auto fixed = std::ranges::find_if(
        parts, [&](const KeyTest& part) { return part.op == KeyTest::Operator::Equal && part.key == values.size(); });
    if (fixed == parts.end()) break;
    values.push_back(fixed->value);
  }
  filter.prefix = lake::partition_name(keys, values) + (values.empty() || values.size() == keys.size() ? "" : "/");
  return filter;
}

}  // namespace dipper::engine::duck
