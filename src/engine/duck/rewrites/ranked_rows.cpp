#include "engine/duck/rewrites/ranked_rows.h"

#include <duckdb/function/function_binder.hpp>
#include <duckdb/parallel/task_scheduler.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/column_binding_map.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/list.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "engine/duck/rewrites/first_rows.h"

namespace dipper::engine::duck {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::BoundWindowExpression;
using duckdb::ColumnBinding;
using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;

constexpr std::int64_t kMostKeptRanks = 1000;

/// Whether an expression over the step's output is the row number of the window at or below that step.
bool is_row_number(const Expression& value, const LogicalOperator& step) {
  if (value.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
    const bool is_wide =
        value.return_type == duckdb::LogicalType::INTEGER || value.return_type == duckdb::LogicalType::BIGINT;
    return is_wide && is_row_number(*value.Cast<duckdb::BoundCastExpression>().child, step);
  }
  if (value.GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) return false;
  const ColumnBinding column = value.Cast<BoundColumnRefExpression>().binding;
  if (step.type == LogicalOperatorType::LOGICAL_WINDOW) return column.table_index == step.GetTableIndex()[0];
  const bool is_list = step.type == LogicalOperatorType::LOGICAL_PROJECTION;
  return is_row_number(is_list ? *step.expressions[column.column_index] : value, *step.children[0]);
}

/// A row number above which no row passes the test.
std::optional<std::int64_t> last_rank(const Expression& test, const LogicalOperator& input) {
  using enum duckdb::ExpressionType;
  const auto bound = [&](const Expression& number, const Expression& limit, int less) -> std::optional<std::int64_t> {
    if (limit.GetExpressionType() != VALUE_CONSTANT || !is_row_number(number, input)) return std::nullopt;
    const duckdb::Value& value = limit.Cast<duckdb::BoundConstantExpression>().value;
    return value.IsNull() ? 1 : std::max<std::int64_t>(value.GetValue<std::int64_t>(), 1 + less) - less;
  };
  if (test.GetExpressionClass() == ExpressionClass::BOUND_BETWEEN) {
    const auto& range = test.Cast<duckdb::BoundBetweenExpression>();
    return bound(*range.input, *range.upper, 0);
  }
  if (test.GetExpressionClass() != ExpressionClass::BOUND_COMPARISON) return std::nullopt;
  const auto& comparison = test.Cast<duckdb::BoundComparisonExpression>();
  const bool is_flipped = comparison.left->GetExpressionType() == VALUE_CONSTANT;
  const duckdb::ExpressionType kind = is_flipped ? duckdb::FlipComparisonExpression(test.type) : test.type;
  if (kind != COMPARE_EQUAL && kind != COMPARE_LESSTHAN && kind != COMPARE_LESSTHANOREQUALTO) return std::nullopt;
  return bound(*(is_flipped ? comparison.right : comparison.left), *(is_flipped ? comparison.left : comparison.right),
               kind == COMPARE_LESSTHAN ? 1 : 0);
}

/// The columns that a select list or a filter reads or passes on.
duckdb::column_binding_set_t columns_used_by(LogicalOperator& step) {
  const auto passed_on = step.GetColumnBindings();
  duckdb::column_binding_set_t used(passed_on.begin(), passed_on.end());
  for (const auto& expression : step.expressions) {
    duckdb::ExpressionIterator::VisitExpression<BoundColumnRefExpression>(
        *expression, [&](const BoundColumnRefExpression& column) { used.insert(column.binding); });
  }
  return used;
}

double most_rows(duckdb::ClientContext& client, LogicalOperator& step) {
  auto rows = static_cast<double>(step.EstimateCardinality(client));
  if (const auto* get = dynamic_cast<duckdb::LogicalGet*>(&step);
      get != nullptr && get->function.cardinality != nullptr) {
    const auto whole = get->function.cardinality(client, get->bind_data.get());
    if (whole) rows = std::max(rows, static_cast<double>(whole->estimated_cardinality));
  }
  for (const Plan& child : step.children) rows = std::max(rows, most_rows(client, *child));
  return rows;
}

/// Rewrites one window.
class Ranking {
 public:
  Ranking(duckdb::Optimizer& optimizer, LogicalOperator& window, std::int64_t limit)
      : optimizer_(optimizer), window_(window), call_(window.expressions[0]->Cast<BoundWindowExpression>()) {
    rows_.limit = limit;
    rows_.gives_list = limit > 1 || call_.partitions.empty();
  }

  /// Null if the window must stay. Otherwise takes the window's input.
  Plan rewritten(const duckdb::column_binding_set_t& used) {
    Terms outputs = columns_of(*window_.children[0]);
    for (const auto& column : outputs) {
      const bool is_kept = used.contains(column->Cast<BoundColumnRefExpression>().binding) && !key_for(*column);
      if (is_kept && !FirstRows::can_hold(column->return_type)) return nullptr;
      if (is_kept) rows_.columns.push_back(column->Copy());
    }
    // A short sort key of these would be a number, and not a BLOB.
    const auto is_unsigned = [](const auto& key) { return key.expression->return_type.IsUnsigned(); };
    if (std::ranges::any_of(call_.orders, is_unsigned) || !fits_in_memory()) return nullptr;

    const Terms kept = copy_of(rows_.columns);
    const idx_t keys = optimizer_.binder.GenerateTableIndex();
    Plan plan = first_rows_by_partition(keys);
    const Terms::value_type row = std::move(columns_of(*plan).back());
    for (auto& column : outputs) {
      if (const std::optional<std::size_t> key = key_for(*column)) {
        column->Cast<BoundColumnRefExpression>().binding = {keys, *key};
      } else if (const std::size_t place = place_among(kept, *column); place < kept.size()) {
        column = field_of(*row, place);
      } else {
        column = duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value(column->return_type));
      }
    }
    outputs.push_back(field_of(*row, kept.size()));
    return project(std::move(plan), std::move(outputs), optimizer_.binder.GenerateTableIndex());
  }

 private:
  /// The partition key that is this column, unless equal keys can differ, as 0 and -0 do.
  [[nodiscard]] std::optional<std::size_t> key_for(const Expression& column) const {
    const std::size_t place = place_among(call_.partitions, column);
    const duckdb::LogicalType& type = column.return_type;
    const bool is_exact = !type.IsFloating() && !type.IsNested() && type != duckdb::LogicalType::INTERVAL;
    return place < call_.partitions.size() && is_exact ? std::optional(place) : std::nullopt;
  }

  /// A sort spills, but an aggregate's strings and lists do not.
  [[nodiscard]] bool fits_in_memory() const {
    constexpr double kValueBytes = 24;
    constexpr double kStringBytes = 128;
    duckdb::ClientContext& client = optimizer_.context;
    const auto is_string = [](const auto& column) {
      return column->return_type.InternalType() == duckdb::PhysicalType::VARCHAR;
    };
    const auto strings = std::ranges::count_if(rows_.columns, is_string) + (FirstRows::can_pack(call_.orders) ? 0 : 1);
    if (strings == 0 && rows_.limit == 1) return true;
    // A record's text can have any size.
    if (strings > 0 && !RunningJob::of(client).job.query.topics.empty()) return false;
    double kept = static_cast<double>(rows_.limit) * duckdb::TaskScheduler::GetScheduler(client).NumberOfThreads();
    const double rows = most_rows(client, *window_.children[0]);
    for (std::size_t key = 0; key < call_.partitions.size(); ++key) {
      const auto known = statistics_of_key(key);
      kept *= known && known->GetDistinctCount() > 0 ? static_cast<double>(known->GetDistinctCount()) : rows;
    }
    const double row_bytes =
        (kValueBytes * static_cast<double>(rows_.columns.size() + 1)) + (kStringBytes * static_cast<double>(strings));
    return std::min(kept, rows) * row_bytes <
           static_cast<double>(duckdb::BufferManager::GetBufferManager(client).GetMaxMemory()) / 2;
  }

  [[nodiscard]] duckdb::unique_ptr<duckdb::BaseStatistics> statistics_of_key(std::size_t key) const {
    const auto& all = call_.partitions_stats;
    return key < all.size() && all[key] ? all[key]->ToUnique() : nullptr;
  }

  /// The partition's keys, and last a struct for each row.
  Plan first_rows_by_partition(idx_t keys) {
    rows_.order = std::move(call_.orders);
    if (!FirstRows::can_pack(rows_.order)) use_sort_key();
    Terms calls;
    const duckdb::LogicalType type = calls.emplace_back(rows_.call())->return_type;
    auto groups =
        duckdb::make_uniq<duckdb::LogicalAggregate>(keys, optimizer_.binder.GenerateTableIndex(), std::move(calls));
    groups->groups = copy_of(call_.partitions);
    for (std::size_t key = 0; key < call_.partitions.size(); ++key) {
      groups->group_stats.push_back(statistics_of_key(key));
    }
    Plan plan = stack(std::move(groups), std::move(window_.children[0]));
    if (!rows_.gives_list) return plan;
    auto item = duckdb::make_uniq<duckdb::BoundUnnestExpression>(duckdb::ListType::GetChildType(type));
    item->child = std::move(columns_of(*plan).back());
    Plan items = duckdb::make_uniq<duckdb::LogicalUnnest>(optimizer_.binder.GenerateTableIndex());
    items->expressions.push_back(std::move(item));
    return stack(std::move(items), std::move(plan));
  }

  void use_sort_key() {
    Terms arguments;
    for (duckdb::BoundOrderByNode& key : rows_.order) {
      arguments.push_back(std::move(key.expression));
      arguments.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value(key.GetOrderModifier())));
    }
    duckdb::ErrorData failure;
    auto blob = duckdb::FunctionBinder(optimizer_.context)
                    .BindScalarFunction(DEFAULT_SCHEMA, "create_sort_key", std::move(arguments), failure);
    if (!blob) failure.Throw();
    rows_.order.clear();
    rows_.order.emplace_back(duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_LAST, std::move(blob));
  }

  Terms::value_type field_of(const Expression& row, std::size_t place) {
    auto name = duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value(fmt::format("f{}", place)));
    return optimizer_.BindScalarFunction("struct_extract", row.Copy(), std::move(name));
  }

  duckdb::Optimizer& optimizer_;
  LogicalOperator& window_;
  BoundWindowExpression& call_;
  FirstRows rows_;
};

void rewrite_ranks(duckdb::Optimizer& optimizer, LogicalOperator& plan, LogicalOperator& step) {
  using enum LogicalOperatorType;
  for (const Plan& child : step.children) rewrite_ranks(optimizer, plan, *child);
  if (step.type != LOGICAL_FILTER) return;
  LogicalOperator* reader = &step;
  while (reader->children[0]->type == LOGICAL_PROJECTION || reader->children[0]->type == LOGICAL_FILTER) {
    reader = reader->children[0].get();
  }
  Plan& window = reader->children[0];
  if (window->type != LOGICAL_WINDOW || window->expressions.size() != 1) return;
  const auto& call = window->expressions[0]->Cast<BoundWindowExpression>();
  if (call.type != duckdb::ExpressionType::WINDOW_ROW_NUMBER || call.orders.empty() || !call.arg_orders.empty()) return;
  std::int64_t limit = INT64_MAX;
  for (const auto& test : step.expressions) {
    limit = std::min(limit, last_rank(*test, *step.children[0]).value_or(limit));
  }
  if (limit > kMostKeptRanks) return;
  const auto old_columns = window->GetColumnBindings();
  if (Plan other = Ranking(optimizer, *window, limit).rewritten(columns_used_by(*reader))) {
    replace_step(plan, window, old_columns, std::move(other));
  }
}

}  // namespace

void keep_first_ranks(duckdb::Optimizer& optimizer, Plan& plan) { rewrite_ranks(optimizer, *plan, *plan); }

}  // namespace dipper::engine::duck
