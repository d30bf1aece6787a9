#include "engine/files/filter_hints.h"

#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include <algorithm>
#include <optional>

#include "engine/duck/functions.h"

namespace dipper::engine::duck {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;

std::optional<duckdb::column_t> table_column(const Expression& operand, const duckdb::LogicalGet& get) {
  if (operand.GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) return std::nullopt;
  const auto& column = operand.Cast<BoundColumnRefExpression>();
  if (column.binding.table_index != get.table_index || column.depth > 0) return std::nullopt;
  return get.GetColumnIds()[column.binding.column_index].GetPrimaryIndex();
}

/// An instant is not one, since a zone's clocks can go back.
bool is_wall_clock(const Expression& value) {
  return value.return_type == duckdb::LogicalType::DATE || value.return_type == duckdb::LogicalType::TIMESTAMP;
}

/// The time under a call that never decreases as that time grows. Null for any other expression.
const Expression* time_under(const Expression& call) {
  if (call.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
    const Expression& time = *call.Cast<duckdb::BoundCastExpression>().child;
    return is_wall_clock(call) && is_wall_clock(time) ? &time : nullptr;
  }
  const std::string_view name = function_name(call);
  const bool keeps_order = name == "year" || ((name == "$cast" || name.starts_with("floor_")) && is_wall_clock(call));
  if (!keeps_order) return nullptr;
  const auto& arguments = call.Cast<duckdb::BoundFunctionExpression>().children;
  const bool has_one_input = std::all_of(arguments.begin() + 1, arguments.end(), std::mem_fn(&Expression::IsFoldable));
  return has_one_input && is_wall_clock(*arguments[0]) ? arguments[0].get() : nullptr;
}

}  // namespace

void FilterHints::note(const duckdb::LogicalGet& get, const Expression& filter) {
  has_filters_ = true;
  if (filter.GetExpressionClass() == ExpressionClass::BOUND_COMPARISON) {
    const auto& comparison = filter.Cast<duckdb::BoundComparisonExpression>();
    note_comparison(get, *comparison.left, filter.type, *comparison.right);
    note_comparison(get, *comparison.right, duckdb::FlipComparisonExpression(filter.type), *comparison.left);
  } else if (filter.GetExpressionClass() == ExpressionClass::BOUND_BETWEEN) {
    const auto& range = filter.Cast<duckdb::BoundBetweenExpression>();
    note_comparison(get, *range.input, ExpressionType::COMPARE_GREATERTHANOREQUALTO, *range.lower);
    note_comparison(get, *range.input, ExpressionType::COMPARE_LESSTHANOREQUALTO, *range.upper);
  }
}

void FilterHints::note_comparison(const duckdb::LogicalGet& get, const Expression& operand, ExpressionType kind,
                                  const Expression& other) {
  using enum ExpressionType;
  const bool is_below = kind == COMPARE_LESSTHAN || kind == COMPARE_LESSTHANOREQUALTO;
  const bool is_above = kind == COMPARE_GREATERTHAN || kind == COMPARE_GREATERTHANOREQUALTO;
  if (!(is_below || is_above || kind == COMPARE_EQUAL) || !other.IsFoldable()) return;
  const Expression* time = &operand;
  while (const Expression* inner = time_under(*time)) time = inner;
  const std::optional<duckdb::column_t> column = table_column(*time, get);
  if (time == &operand || !column) return;
  const auto test = [&](ExpressionType comparison) {
    duckdb::unique_ptr<Expression> call = operand.Copy();
    duckdb::ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(
        call, [](BoundColumnRefExpression& input, duckdb::unique_ptr<Expression>& place) {
          place = duckdb::make_uniq<duckdb::BoundReferenceExpression>(input.return_type, 0);
        });
    return std::make_shared<duckdb::BoundComparisonExpression>(comparison, std::move(call), other.Copy());
  };
  if (!is_below) add({*column, true, test(is_above ? kind : COMPARE_GREATERTHANOREQUALTO)});
  if (!is_above) add({*column, false, test(is_below ? kind : COMPARE_LESSTHANOREQUALTO)});
}

void FilterHints::add(RangeTest test) {
  const auto is_same = [&](const RangeTest& known) {
    return known.column == test.column && known.test->Equals(*test.test);
  };
  if (std::ranges::none_of(range_tests_, is_same)) range_tests_.push_back(std::move(test));
}

bool FilterHints::has_range_test(duckdb::column_t column) const {
  return std::ranges::count(range_tests_, column, &RangeTest::column) > 0;
}

bool FilterHints::may_pass(duckdb::ClientContext& client, duckdb::column_t column, const duckdb::Value& least,
                           const duckdb::Value& greatest) const {
  return std::ranges::all_of(range_tests_, [&](const RangeTest& each) {
    if (each.column != column) return true;
    duckdb::DataChunk end;
    end.data.emplace_back(each.is_for_greatest ? greatest : least);
    end.SetCardinality(1);
    duckdb::Vector passes(duckdb::LogicalType::BOOLEAN, 1);
    try {
      duckdb::ExpressionExecutor(client, *each.test).ExecuteExpression(end, passes);
    } catch (const duckdb::Exception&) {
      return true;  // The filter fails on the rows, if one has that value.
    }
    return passes.GetValue(0).IsNull() || passes.GetValue(0).GetValue<bool>();
  });
}

void FilterHints::serialize(duckdb::Serializer& out) const {
  out.WriteProperty(100, "filtered", has_filters_);
  out.WriteList(101, "tests", range_tests_.size(), [&](duckdb::Serializer::List& list, idx_t index) {
    list.WriteObject([&](duckdb::Serializer& item) {
      item.WriteProperty(100, "column", range_tests_[index].column);
      item.WriteProperty(101, "greatest", range_tests_[index].is_for_greatest);
      item.WriteProperty(102, "test", range_tests_[index].test->Copy());
    });
  });
}

FilterHints FilterHints::deserialize(duckdb::Deserializer& in) {
  FilterHints hints;
  hints.has_filters_ = in.ReadProperty<bool>(100, "filtered");
  in.ReadList(101, "tests", [&](duckdb::Deserializer::List& list, idx_t /*index*/) {
    list.ReadObject([&](duckdb::Deserializer& item) {
      RangeTest& added = hints.range_tests_.emplace_back();
      added.column = item.ReadProperty<duckdb::column_t>(100, "column");
      added.is_for_greatest = item.ReadProperty<bool>(101, "greatest");
      added.test.reset(item.ReadProperty<duckdb::unique_ptr<Expression>>(102, "test").release());
    });
  });
  return hints;
}

}  // namespace dipper::engine::duck
