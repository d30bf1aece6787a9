#include "pipes/flow.h"

#include <algorithm>

#include "common/overloaded.h"
#include "engine/functions/registry.h"
#include "settings/topics.h"

namespace dipper::pipes {
namespace {

using hiveql::Box;
using hiveql::Expr;
using hiveql::Join;
using Flows = std::vector<Flow>;

Flows obstructed(Flows flows, std::string_view obstacle) {
  for (Flow& flow : flows) {
    if (flow.obstacle.empty()) flow.obstacle = obstacle;
  }
  return flows;
}

/// A table that is in both gets its own obstacle, or else `twice`.
void add(Flows& flows, Flows more, std::string_view twice) {
  for (Flow& flow : more) {
    const auto known = std::ranges::find(flows, flow.table, &Flow::table);
    if (known == flows.end()) {
      flows.push_back(std::move(flow));
    } else if (known->obstacle.empty()) {
      known->obstacle = flow.obstacle.empty() ? twice : flow.obstacle;
    }
  }
}

class Tracer {
 public:
  Tracer(engine::Names& names, std::string database, engine::Definer* definer = nullptr)
      : names_(names), database_(std::move(database)), definer_(definer) {}

  Flows query(const hiveql::Query& query) {
    const std::size_t outer_tables = common_tables_.size();
    for (const hiveql::CommonTable& table : query.with) {
      Flows flows = this->query(*table.query);
      common_tables_.emplace_back(table.name, std::move(flows));
    }
    Flows flows = term(query.first);
    for (const hiveql::SetOperation& operation : query.rest) unite(flows, term(operation.right), operation);
    for (const hiveql::SortKey& key : query.order_by) expression(*key.expression, flows);
    common_tables_.resize(outer_tables);
    return obstructed(std::move(flows), query.limit ? "a LIMIT" : "");
  }

 private:
  /// A branch that lacks a table would give its rows again for each part of that table.
  static void unite(Flows& left, Flows right, const hiveql::SetOperation& operation) {
    const bool only_appends = operation.kind == hiveql::SetOperation::Kind::Union && operation.all;
    for (auto [side, other] : {std::pair(&left, &right), std::pair(&right, &left)}) {
      for (Flow& flow : *side) {
        if (flow.obstacle.empty() && !only_appends) flow.obstacle = "a UNION without ALL, an INTERSECT or an EXCEPT";
        if (flow.obstacle.empty() && std::ranges::count(*other, flow.table, &Flow::table) == 0) {
          flow.obstacle = "a UNION with other rows";
        }
      }
    }
    add(left, std::move(right), "");
  }

  Flows term(const hiveql::Term& term) {
    const auto of_values = [&](const hiveql::Values& values) {
      Flows flows;
      for (const std::vector<Expr>& row : values.rows) {
        for (const Expr& value : row) expression(value, flows);
      }
      return flows;
    };
    return std::visit(Overloaded{of_values, [&](const Box<hiveql::Select>& inner) { return select(*inner); },
                                 [&](const Box<hiveql::Query>& inner) { return query(*inner); }},
                      term);
  }

  Flows select(const hiveql::Select& select) {
    Flows flows = select.from ? from(*select.from) : Flows();
    if (select.group_by || select.having) flows = obstructed(std::move(flows), "an aggregate");
    for (const hiveql::SelectItem& item : select.items) expression(item.expression, flows);
    for (const Box<Expr>* clause : {&select.where, &select.having, &select.qualify}) {
      if (*clause) expression(**clause, flows);
    }
    return obstructed(std::move(flows), select.distinct ? "DISTINCT" : "");
  }

  Flows from(const hiveql::From& from) {
    constexpr std::string_view kOptional = "a join that keeps or tests the other side's rows";
    Flows flows = source(from.first);
    for (const auto& step : from.steps) {
      const Join* join = std::get_if<Join>(&step);
      if (join == nullptr) {
        expression(std::get<hiveql::LateralView>(step).call, flows);
        continue;
      }
      const bool drives_left = join->kind != Join::Kind::Right && join->kind != Join::Kind::Full;
      const bool drives_right = join->kind == Join::Kind::Right || join->kind == Join::Kind::Inner;
      Flows right = source(join->right);
      for (Flow& flow : flows) {
        if (flow.obstacle.empty() && std::ranges::count(right, flow.table, &Flow::table) > 0) {
          flow.obstacle = "a join with itself";
        }
      }
      flows = obstructed(std::move(flows), drives_left ? "" : kOptional);
      add(flows, obstructed(std::move(right), drives_right ? "" : kOptional), "");
      if (join->on) expression(*join->on, flows);
    }
    return flows;
  }

  Flows source(const hiveql::Source& source) {
    const auto of_pipe = [&](const hiveql::PipeRows& /*rows*/) -> Flows {
      throw Error(ErrorCode::Unsupported, "a pipe or a followed query cannot read pipe_rows",
                  Hint{"read the pipe's target or its source"});
    };
    Flows flows = std::visit(Overloaded{of_pipe, [&](const hiveql::TableName& name) { return table(name); },
                                        [&](const Box<hiveql::Query>& inner) { return query(*inner); },
                                        [&](const Box<hiveql::From>& inner) { return from(*inner); }},
                             source.rows);
    const bool limits = source.sample && std::holds_alternative<hiveql::Sample::Rows>(source.sample->method);
    return obstructed(std::move(flows), limits ? "a LIMIT" : "");
  }

  Flows table(const hiveql::TableName& name) {
    for (auto common = common_tables_.rbegin(); name.database.empty() && common != common_tables_.rend(); ++common) {
      if (common->first == name.name) return common->second;
    }
    const engine::TableMeaning meaning = names_.table(name, database_, definer_);
    if (const auto* view = std::get_if<engine::View>(&meaning)) {
      return Tracer(names_, view->database, view->definer.get()).query(view->query);
    }
    const auto* topic = std::get_if<engine::TopicTable>(&meaning);
    return obstructed(
        {{{name.database.empty() ? database_ : name.database, name.name, name.position}, topic != nullptr}},
        topic != nullptr && topic->table->is_latest_per_key() ? settings::kLatestPerKey.key : "");
  }

  /// Applies what an expression does to the rows of its FROM clause, and adds the tables of its subqueries.
  void expression(const Expr& expr, Flows& flows) {
    if (const auto* subquery = expr.as<hiveql::Subquery>()) {
      add(flows, obstructed(query(*subquery->query), "a subquery"), "");
    }
    if (const auto* call = expr.as<hiveql::Call>()) function_call(*call, flows);
    hiveql::for_each_child(expr, [&](const Expr& child) { expression(child, flows); });
  }

  void function_call(const hiveql::Call& call, Flows& flows) {
    const engine::Function* built_in = engine::find_function(call.name);
    bool aggregates = built_in != nullptr && built_in->use == engine::Function::Use::Aggregate;
    if (const auto own = built_in == nullptr ? names_.function(call.name, database_) : std::nullopt) {
      const auto* macro = std::get_if<engine::Macro>(&*own);
      if (macro != nullptr) Tracer(names_, macro->database, definer_).expression(macro->body, flows);
      const auto* native = std::get_if<engine::NativeFunction>(&*own);
      aggregates = native != nullptr && native->is_aggregate();
    }
    if (call.over || aggregates) flows = obstructed(std::move(flows), call.over ? "a window" : "an aggregate");
  }

  engine::Names& names_;
  std::string database_;
  engine::Definer* definer_;
  std::vector<std::pair<std::string, Flows>> common_tables_;
};

}  // namespace

std::vector<Flow> flows_of(const hiveql::Query& query, engine::Names& names, const std::string& database) {
  return Tracer(names, database).query(query);
}

}  // namespace dipper::pipes
