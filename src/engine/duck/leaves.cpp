// DuckDB tells a scan of a struct's fields only if no select list, array or map stands between, so this follows the
// paths itself, from the plan's root down.
#include "engine/duck/leaves.h"

#include <duckdb/function/lambda_functions.hpp>
#include <duckdb/planner/column_binding_map.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_unnest.hpp>

#include <algorithm>

#include "engine/duck/functions.h"
#include "engine/duck/operand.h"
#include "engine/duck/scans_below.h"
#include "engine/duck/topic_scan.h"
#include "engine/files/split_scan.h"

namespace dipper::engine::duck {
namespace {

/// What is read of a value. An empty path stands for all of it.
class Paths {
 public:
  using Path = std::vector<scan::Step>;

  static Paths whole() { return Paths(std::vector<Path>(1)); }
  explicit Paths(std::vector<Path> paths = {}) : paths_(std::move(paths)) {}

  [[nodiscard]] const std::vector<Path>& all() const { return paths_; }

  void add(const Paths& more) {
    constexpr std::size_t kMostPaths = 1000;
    for (const Path& path : more.paths_) {
      if (std::ranges::count(paths_, path) == 0) paths_.push_back(path);
    }
    if (paths_.size() > kMostPaths) *this = whole();
  }

  /// The same, seen from the value that the step leads out of.
  [[nodiscard]] Paths after(const scan::Step& step) const {
    Paths longer = *this;
    for (Path& path : longer.paths_) path.insert(path.begin(), step);
    return longer;
  }

  /// What is read of a struct's field, or of an array's elements. If that is nothing, it counts as all.
  [[nodiscard]] Paths within(std::size_t field) const {
    Paths shorter;
    for (const Path& path : paths_) {
      if (path.empty()) return whole();
      if (path[0].field == field) shorter.paths_.emplace_back(path.begin() + 1, path.end());
    }
    return shorter.paths_.empty() ? whole() : shorter;
  }

 private:
  std::vector<Path> paths_;
};

class LeafFinder {
 public:
  /// With `is_all_read`, what comes next takes the step's rows whole, without naming their columns.
  void visit(duckdb::LogicalOperator& step, bool is_all_read) {
    using enum duckdb::LogicalOperatorType;
    const auto read_outputs = [&](std::size_t table) {
      for (std::size_t index = 0; index < step.expressions.size(); ++index) {
        read(*step.expressions[index], is_all_read ? Paths::whole() : read_of({table, index}));
      }
    };
    if (step.type == LOGICAL_PROJECTION) {
      read_outputs(step.Cast<duckdb::LogicalProjection>().table_index);
    } else if (step.type == LOGICAL_UNNEST) {
      read_outputs(step.Cast<duckdb::LogicalUnnest>().unnest_index);
    } else {
      duckdb::LogicalOperatorVisitor::EnumerateExpressions(step, [&](auto* each) { read(**each, Paths::whole()); });
    }
    if (BoundTopic* topic = topic_read_by(step); topic != nullptr && !is_all_read) {
      tell(step.Cast<duckdb::LogicalGet>(), topic->plan);
    }
    if (step.type == LOGICAL_GET && !is_all_read) tell_files(step.Cast<duckdb::LogicalGet>());
    const bool names_inputs = step.type == LOGICAL_PROJECTION || step.type == LOGICAL_AGGREGATE_AND_GROUP_BY;
    for (const auto& child : step.children) visit(*child, !names_inputs && (is_all_read || !keeps_columns(step)));
  }

 private:
  [[nodiscard]] Paths read_of(const duckdb::ColumnBinding& column) const {
    const auto found = columns_.find(column);
    return found != columns_.end() ? found->second : Paths::whole();
  }

  void tell(const duckdb::LogicalGet& get, scan::Plan& plan) const {
    // Under the other policies a bad field changes the rows, so those depend on every field of its column.
    if (plan.table->bad_records() != scan::BadRecords::Fail) return;
    for (std::size_t index = 0; index < get.GetColumnIds().size(); ++index) {
      const std::size_t column = get.GetColumnIds()[index].GetPrimaryIndex();
      const Paths paths = read_of({get.table_index, index});
      if (column >= plan.table->declared_count() || std::ranges::count(paths.all(), Paths::Path()) > 0) continue;
      for (const Paths::Path& path : paths.all()) plan.leaves.push_back({column, path});
    }
  }

  void tell_files(duckdb::LogicalGet& get) {
    if (files_read_by(get) == nullptr) return;
    for (std::size_t index = 0; index < get.GetColumnIds().size(); ++index) {
      const duckdb::ColumnBinding binding(get.table_index, index);
      const std::size_t column = get.GetColumnIds()[index].GetPrimaryIndex();
      if (column >= get.returned_types.size() || !get.returned_types[column].IsNested()) continue;
      if (const auto filter = get.table_filters.filters.find(column); filter != get.table_filters.filters.end()) {
        const duckdb::BoundColumnRefExpression values(get.returned_types[column], binding);
        read(*filter->second->ToExpression(values), Paths::whole());
      }
      const Paths paths = read_of(binding);
      std::vector<FieldPath> parts;
      for (const Paths::Path& path : paths.all()) {
        std::ranges::transform(path, std::back_inserter(parts.emplace_back()), &scan::Step::field);
      }
      if (!parts.empty()) read_only_parts(get, column, std::move(parts));
    }
  }

  /// Notes what an expression reads when these parts of its result are read.
  void read(const duckdb::Expression& expression, const Paths& paths) {
    using enum duckdb::ExpressionType;
    const duckdb::ExpressionType type = expression.GetExpressionType();
    if (type == BOUND_COLUMN_REF) {
      if (!expression.return_type.IsNested()) return;
      return columns_[expression.Cast<duckdb::BoundColumnRefExpression>().binding].add(paths);
    }
    if (type == BOUND_REF && parameter_ != nullptr) return parameter_->add(paths);
    const std::string_view name = function_name(expression);
    if (name == "list_transform" && read_elements(expression.Cast<duckdb::BoundFunctionExpression>(), paths)) return;

    const std::optional<scan::Step> step = type == BOUND_UNNEST ? scan::Step() : step_of(expression);
    const bool tests_null = type == OPERATOR_IS_NULL || type == OPERATOR_IS_NOT_NULL;
    std::size_t place = 0;
    duckdb::ExpressionIterator::EnumerateChildren(expression, [&](const duckdb::Expression& argument) {
      if (step && place == 0) {
        read(argument, paths.after(*step));
      } else if (tests_null && argument.return_type.id() == duckdb::LogicalTypeId::STRUCT) {
        read(argument, Paths::whole().after({scan::Step::kNoField}));
      } else {
        read(argument, name == "struct_pack" ? paths.within(place) : Paths::whole());
      }
      ++place;
    });
  }

  /// `explode`, and a field of an array of structs, are such calls. False if the lambda sees more than an element.
  bool read_elements(const duckdb::BoundFunctionExpression& call, const Paths& paths) {
    const auto& lambda = call.bind_info->Cast<duckdb::ListLambdaBindData>();
    if (call.children.size() != 1 || lambda.has_index || !lambda.lambda_expr) return false;
    Paths element;
    Paths* const outer = std::exchange(parameter_, &element);
    read(*lambda.lambda_expr, paths.within(0));
    parameter_ = outer;
    read(*call.children[0], element.all().empty() ? Paths::whole() : element.after({}));
    return true;
  }

  duckdb::column_binding_map_t<Paths> columns_;
  /// Of the lambda that is being read.
  Paths* parameter_ = nullptr;
};

}  // namespace

void find_leaves(duckdb::LogicalOperator& plan) { LeafFinder().visit(plan, /*is_all_read=*/true); }

}  // namespace dipper::engine::duck
