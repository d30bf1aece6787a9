#include "engine/duck/fused_calls.h"

#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/column_binding_map.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "engine/duck/functions.h"
#include "engine/duck/operand.h"

namespace dipper::engine::duck {
namespace {

using duckdb::Expression;
using duckdb::LogicalOperator;
using Owner = duckdb::unique_ptr<Expression>;

Expressions& arguments_of(Expression& call) { return call.Cast<duckdb::BoundFunctionExpression>().children; }

void fuse_split(Owner& place) {
  duckdb::ExpressionIterator::EnumerateChildren(*place, fuse_split);
  if (function_name(*place) != "list_extract" || function_name(*arguments_of(*place)[0]) != "split") return;
  Owner& position = arguments_of(*place)[1];
  const duckdb::Value* known = constant_of(*position);
  if (known == nullptr || known->type() != duckdb::LogicalType::BIGINT || known->GetValue<std::int64_t>() < 1) return;
  Expressions arguments = std::move(arguments_of(*arguments_of(*place)[0]));
  arguments.push_back(std::move(position));
  place = kernel_call({"$split_part", Kind::String, {Kind::String, Kind::String, Kind::BigInt}}, std::move(arguments));
}

/// The calls of `get_json_object` with constant paths on one text.
using JsonCalls = std::vector<Owner*>;

void find_json_calls(Owner& place, std::vector<JsonCalls>& texts) {
  constexpr std::size_t kMostTexts = 64;
  if (function_name(*place) != "get_json_object" || constant_of(*arguments_of(*place)[1]) == nullptr) {
    return duckdb::ExpressionIterator::EnumerateChildren(*place, [&](Owner& child) { find_json_calls(child, texts); });
  }
  // The text is computed for every row, even if a CASE holds the calls.
  if (place->CanThrow() || place->IsVolatile()) return;
  const auto same = std::ranges::find_if(
      texts, [&](const JsonCalls& calls) { return arguments_of(**calls[0])[0]->Equals(*arguments_of(*place)[0]); });
  if (same != texts.end()) return same->push_back(&place);
  if (texts.size() < kMostTexts) texts.push_back({&place});
}

/// Moves the calls into a select list below the step, as one call that gives a struct.
class JsonFuser {
 public:
  explicit JsonFuser(duckdb::Optimizer& optimizer)
      : optimizer_(optimizer), table_(optimizer.binder.GenerateTableIndex()) {}

  void add(const JsonCalls& calls) {
    Expressions arguments;
    arguments.push_back(std::move(arguments_of(**calls[0])[0]));
    std::vector<Field> fields;
    for (Owner* call : calls) {
      arguments.push_back(std::move(arguments_of(**call)[1]));
      fields.push_back({fmt::format("f{}", fields.size()), Kind::String});
    }
    const KernelSpec spec{"$json_paths", Type::structure(fields), std::vector<Type>(arguments.size(), Kind::String)};
    const Owner values = select(kernel_call(spec, std::move(arguments)));
    for (std::size_t index = 0; index < calls.size(); ++index) {
      auto name = duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value(fields[index].name));
      *calls[index] = optimizer_.BindScalarFunction("struct_extract", values->Copy(), std::move(name));
    }
  }

  void insert_below(LogicalOperator& step) {
    duckdb::column_binding_map_t<Owner> passed_on;
    LogicalOperatorVisitor::EnumerateExpressions(step, [&](Owner* expression) {
      duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
          *expression, [&](const duckdb::BoundColumnRefExpression& column, Owner& place) {
            if (column.binding.table_index == table_) return;
            Owner& reference = passed_on[column.binding];
            if (!reference) reference = select(column.Copy());
            place = reference->Copy();
          });
    });
    auto below = duckdb::make_uniq<duckdb::LogicalProjection>(table_, std::move(items_));
    if (step.children[0]->has_estimated_cardinality) {
      below->SetEstimatedCardinality(step.children[0]->estimated_cardinality);
    }
    below->children.push_back(std::move(step.children[0]));
    step.children[0] = std::move(below);
  }

 private:
  using LogicalOperatorVisitor = duckdb::LogicalOperatorVisitor;

  Owner select(Owner item) {
    auto reference = duckdb::make_uniq<duckdb::BoundColumnRefExpression>(item->return_type,
                                                                         duckdb::ColumnBinding(table_, items_.size()));
    items_.push_back(std::move(item));
    return reference;
  }

  duckdb::Optimizer& optimizer_;
  idx_t table_;
  Expressions items_;
};

void fuse_json_calls(duckdb::Optimizer& optimizer, LogicalOperator& step) {
  using enum duckdb::LogicalOperatorType;
  if (step.type != LOGICAL_PROJECTION && step.type != LOGICAL_AGGREGATE_AND_GROUP_BY) return;
  std::vector<JsonCalls> texts;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(step, [&](Owner* place) { find_json_calls(*place, texts); });
  std::erase_if(texts, [](const JsonCalls& calls) { return calls.size() == 1; });
  if (texts.empty()) return;
  JsonFuser fuser(optimizer);
  for (const JsonCalls& calls : texts) fuser.add(calls);
  fuser.insert_below(step);
}

}  // namespace

void fuse_calls(duckdb::Optimizer& optimizer, LogicalOperator& step) {
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(step, [](Owner* place) { fuse_split(*place); });
  fuse_json_calls(optimizer, step);
  for (const auto& child : step.children) fuse_calls(optimizer, *child);
}

}  // namespace dipper::engine::duck
