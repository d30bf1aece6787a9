#include "engine/duck/runtime_filters.h"

#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_top_n.hpp>

#include <array>
#include <mutex>

#include "engine/duck/bridge.h"
#include "engine/duck/operand.h"
#include "engine/duck/scans_below.h"
#include "engine/duck/topic_scan.h"
#include "engine/explain.h"

namespace dipper::engine::duck {
namespace {

using duckdb::ExpressionType;
using duckdb::LogicalOperator;
using Expressions = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

/// Puts a step above the input that shows `see` the expressions' values for its rows.
void tap(duckdb::unique_ptr<LogicalOperator>& input, Expressions values, std::function<void(duckdb::DataChunk&)> see) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const auto& value : values) types.push_back(value->return_type);
  duckdb::ScalarFunction function(
      kRuntimeFilter, std::move(types), duckdb::LogicalType::BOOLEAN,
      [see = std::move(see)](duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
        guarded([&] { see(arguments); });
        result.Reference(duckdb::Value::BOOLEAN(true));
      });
  function.stability = duckdb::FunctionStability::VOLATILE;
  function.null_handling = duckdb::FunctionNullHandling::SPECIAL_HANDLING;
  function.errors = duckdb::FunctionErrors::CAN_THROW_RUNTIME_ERROR;
  auto filter = duckdb::make_uniq<duckdb::LogicalFilter>(duckdb::make_uniq<duckdb::BoundFunctionExpression>(
      duckdb::LogicalType::BOOLEAN, std::move(function), std::move(values), nullptr));
  if (input->has_estimated_cardinality) filter->SetEstimatedCardinality(input->estimated_cardinality);
  filter->children.push_back(std::move(input));
  input = std::move(filter);
}

/// Calls `visit` if the expression is an operand of a topic that the step's own pipeline reads.
void for_operand(LogicalOperator& step, const duckdb::Expression& expression,
                 const std::function<void(BoundTopic&, const Operand&)>& visit) {
  for_scans_below(step, expression, Reach::SamePipeline, [&](duckdb::LogicalGet& get, const duckdb::Expression& below) {
    if (get.function.name != kTopicScan) return;
    auto& topic = get.bind_data->Cast<BoundTopic>();
    const std::optional<Operand> operand = Operand::of(below, get, *topic.plan.table);
    if (operand && topic.plan.table->prunes()) visit(topic, *operand);
  });
}

/// The rows of a join's second input, while they are few. Thread-safe.
class SmallSide {
 public:
  struct Condition {
    Operand left;
    ExpressionType sign;
  };

  explicit SmallSide(std::vector<Condition> conditions) : conditions_(std::move(conditions)) {}

  /// Takes each condition's right side.
  void add(duckdb::DataChunk& rows) {
    constexpr std::size_t kMaxRows = 20'000;
    const std::scoped_lock lock(mutex_);
    if (is_closed_) {
      throw Error(ErrorCode::Internal, "a scan began before its join was built", Hint{"please report it"});
    }
    row_count_ += rows.size();
    is_large_ = row_count_ > kMaxRows;
    if (is_large_) return values_.clear();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (duckdb::Vector& column : rows.data) values_.push_back(column.GetValue(row));
    }
  }

  /// What a record must meet to match one of the rows.
  scan::Predicate close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    if (is_large_) return {};
    std::vector<scan::Predicate> rows;
    for (auto value = values_.begin(); value != values_.end();) {
      std::vector<scan::Predicate> tests;
      for (const Condition& condition : conditions_) tests.push_back(test(condition, *value++));
      rows.push_back(scan::Predicate::all_of(std::move(tests)));
    }
    return scan::Predicate::any_of(std::move(rows));
  }

 private:
  static scan::Predicate test(const Condition& condition, const duckdb::Value& value) {
    if (!value.IsNull()) return condition.left.compare(condition.sign, value);
    const bool takes_null = condition.sign == ExpressionType::COMPARE_DISTINCT_FROM ||
                            condition.sign == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
    return takes_null ? scan::Predicate() : scan::Predicate::any_of({});
  }

  std::vector<Condition> conditions_;
  std::mutex mutex_;
  /// Row by row.
  std::vector<duckdb::Value> values_;
  std::size_t row_count_ = 0;
  bool is_large_ = false;
  bool is_closed_ = false;
};

void add_join_filter(duckdb::LogicalComparisonJoin& join) {
  using duckdb::JoinType;
  // In these, a row of the first input that matches nothing makes no difference.
  constexpr std::array kKinds{JoinType::INNER, JoinType::SEMI, JoinType::RIGHT, JoinType::RIGHT_SEMI,
                              JoinType::RIGHT_ANTI};
  if (std::ranges::count(kKinds, join.join_type) == 0) return;
  BoundTopic* narrowed = nullptr;
  std::vector<SmallSide::Condition> conditions;
  Expressions values;
  for (const duckdb::JoinCondition& condition : join.conditions) {
    if (condition.right->IsVolatile()) continue;
    for_operand(*join.children[0], *condition.left, [&](BoundTopic& topic, const Operand& left) {
      narrowed = &topic;
      conditions.push_back({left, condition.comparison});
      values.push_back(condition.right->Copy());
    });
  }
  if (narrowed == nullptr) return;
  const auto side = std::make_shared<SmallSide>(std::move(conditions));
  tap(join.children[1], std::move(values), [side](duckdb::DataChunk& rows) { side->add(rows); });
  narrowed->joined.emplace_back([side] { return side->close(); });
}

void add_top_n_filter(duckdb::LogicalTopN& top) {
  constexpr std::size_t kMaxLimit = 1'000'000;
  if (top.limit == 0 || top.limit > kMaxLimit || top.offset > kMaxLimit) return;
  const duckdb::BoundOrderByNode& order = top.orders[0];
  std::shared_ptr<scan::Leaders> leaders;
  for_operand(*top.children[0], *order.expression, [&](BoundTopic& topic, const Operand& key) {
    if (key.is_cast() || !key.metadata() || key.metadata() == scan::Metadata::Partition) return;
    topic.leaders = leaders = std::make_shared<scan::Leaders>(
        *key.metadata(), order.type == duckdb::OrderType::DESCENDING, top.limit + top.offset);
  });
  if (!leaders) return;
  Expressions values;
  values.push_back(order.expression->Copy());
  tap(top.children[0], std::move(values), [leaders](duckdb::DataChunk& rows) {
    duckdb::Vector keys(rows.data[0]);
    keys.Flatten(rows.size());
    leaders->offer({duckdb::FlatVector::GetData<std::int64_t>(keys), rows.size()});
  });
}

}  // namespace

void add_runtime_filters(LogicalOperator& step) {
  for (const auto& child : step.children) add_runtime_filters(*child);
  if (builds_before_probing(step)) add_join_filter(step.Cast<duckdb::LogicalComparisonJoin>());
  if (step.type == duckdb::LogicalOperatorType::LOGICAL_TOP_N) add_top_n_filter(step.Cast<duckdb::LogicalTopN>());
}

}  // namespace dipper::engine::duck
