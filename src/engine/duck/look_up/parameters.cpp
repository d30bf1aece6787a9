#include "engine/duck/look_up/parameters.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/expression/parameter_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_parameter_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace dipper::engine::duck {
namespace {

using duckdb::ExpressionClass;
using Parsed = duckdb::unique_ptr<duckdb::ParsedExpression>;

bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }
bool is_in_word(char c) { return is_decimal_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Puts parameters into a query's tree. A parameter is named by the index of its literal.
class Opener {
 public:
  explicit Opener(const Outline& outline) : literals_(outline.literals), is_parameter_(literals_.size()) {}

  /// False if the query has other clauses than a look-up may.
  bool open_query(duckdb::QueryNode& node) {
    if (node.type != duckdb::QueryNodeType::SELECT_NODE || !node.cte_map.map.empty()) return false;
    auto& select = node.Cast<duckdb::SelectNode>();
    const auto is_limit = [](const auto& clause) { return clause->type == duckdb::ResultModifierType::LIMIT_MODIFIER; };
    const auto has_subplan = [](const Parsed& item) { return item && (item->HasSubquery() || item->IsWindow()); };
    if (!select.groups.grouping_sets.empty() || select.qualify || !std::ranges::all_of(select.modifiers, is_limit) ||
        has_subplan(select.where_clause) || std::ranges::any_of(select.select_list, has_subplan)) {
      return false;
    }
    if (select.where_clause) open_test(select.where_clause);
    duckdb::TableRef& from = *select.from_table;
    return from.type == duckdb::TableReferenceType::SUBQUERY
               ? open_query(*from.Cast<duckdb::SubqueryRef>().subquery->node)
               : from.type == duckdb::TableReferenceType::TABLE_FUNCTION;
  }

  [[nodiscard]] const std::vector<bool>& is_parameter() const { return is_parameter_; }

 private:
  void open_test(const Parsed& test) {
    using enum duckdb::ExpressionType;
    const duckdb::ExpressionType type = test->GetExpressionType();
    const bool combines = type == CONJUNCTION_AND || type == CONJUNCTION_OR || type == OPERATOR_NOT;
    const bool compares = test->GetExpressionClass() == ExpressionClass::COMPARISON || type == COMPARE_BETWEEN ||
                          type == COMPARE_IN || type == COMPARE_NOT_IN;
    if (!combines && !compares) return;
    duckdb::ParsedExpressionIterator::EnumerateChildren(
        *test, [&](Parsed& child) { combines ? open_test(child) : open_operand(*child); });
  }

  /// Knows the forms in which `constant` prints a value.
  void open_operand(duckdb::ParsedExpression& operand) {
    using Id = duckdb::LogicalTypeId;
    constexpr std::array<std::pair<std::string_view, Id>, 3> kMakers{
        {{"make_date", Id::INTEGER}, {"make_timestamp", Id::BIGINT}, {"from_hex", Id::VARCHAR}}};
    if (operand.GetExpressionClass() == ExpressionClass::CAST) {
      auto& cast = operand.Cast<duckdb::CastExpression>();
      if (!cast.try_cast) open_literal(cast.child, /*is_text=*/true);
    }
    if (operand.GetExpressionClass() != ExpressionClass::FUNCTION) return;
    auto& call = operand.Cast<duckdb::FunctionExpression>();
    if (call.children.size() != 1) return;
    Parsed& argument = call.children[0];
    if (call.function_name == "decode") return open_operand(*argument);
    for (const auto& [name, type] : kMakers) {
      if (call.function_name == name && open_literal(argument, type == Id::VARCHAR)) {
        argument = duckdb::make_uniq<duckdb::CastExpression>(type, std::move(argument));
      }
    }
  }

  bool open_literal(Parsed& place, bool is_text) {
    if (place->GetExpressionClass() != ExpressionClass::CONSTANT || !place->GetQueryLocation().IsValid()) return false;
    const duckdb::Value& value = place->Cast<duckdb::ConstantExpression>().value;
    const auto literal = std::ranges::find(literals_, place->GetQueryLocation().GetIndex(), &Literal::offset);
    const bool is_of_kind = is_text ? value.type().id() == duckdb::LogicalTypeId::VARCHAR : value.type().IsIntegral();
    if (!is_of_kind || literal == literals_.end() || literal->text != value.ToString()) return false;
    const std::size_t index = literal - literals_.begin();
    auto parameter = duckdb::make_uniq<duckdb::ParameterExpression>();
    parameter->identifier = std::to_string(index);
    place = std::move(parameter);
    is_parameter_[index] = true;
    return true;
  }

  const std::vector<Literal>& literals_;
  std::vector<bool> is_parameter_;
};

void fill_in(duckdb::ClientContext& client, duckdb::unique_ptr<duckdb::Expression>& place,
             std::span<const Literal> literals) {
  if (place->GetExpressionClass() == ExpressionClass::BOUND_PARAMETER) {
    const Literal& literal = literals[std::stoul(place->Cast<duckdb::BoundParameterExpression>().identifier)];
    place = duckdb::make_uniq<duckdb::BoundConstantExpression>(
        duckdb::Value(std::string(literal.text)).DefaultCastAs(place->return_type));
  } else if (place->HasParameter()) {
    duckdb::ExpressionIterator::EnumerateChildren(
        *place, [&](duckdb::unique_ptr<duckdb::Expression>& child) { fill_in(client, child, literals); });
    if (!place->IsFoldable()) return;
    place =
        duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::ExpressionExecutor::EvaluateScalar(client, *place));
  }
}

}  // namespace

Outline::Outline(std::string_view sql) {
  shape.reserve(sql.size());
  for (std::size_t at = 0; at < sql.size();) {
    const std::string_view rest = sql.substr(at);
    const bool is_negative = shape.ends_with('(') && rest.size() > 1 && rest[0] == '-' && is_decimal_digit(rest[1]);
    std::size_t size = 1;
    if (rest[0] == '\'') {
      literals.push_back({at, rest.substr(1, rest.find('\'', 1) - 1)});
      size = literals.back().text.size() + 2;
      shape += "''";
    } else if (is_negative || is_decimal_digit(rest[0])) {
      size = std::find_if_not(rest.begin() + 1, rest.end(), is_decimal_digit) - rest.begin();
      literals.push_back({at, rest.substr(0, size)});
      shape += '0';
    } else {
      if (is_in_word(rest[0])) size = std::ranges::find_if_not(rest, is_in_word) - rest.begin();
      shape += rest.substr(0, size);
    }
    at += size;
  }
}

OpenQuery::OpenQuery(const std::string& sql, const Outline& outline) {
  duckdb::Parser parser;
  try {
    parser.ParseQuery(sql);
  } catch (const duckdb::ParserException&) {
    return;  // It is nested more deeply than a parser allows by default.
  }
  Opener opener(outline);
  const bool is_look_up = opener.open_query(*parser.statements.at(0)->Cast<duckdb::SelectStatement>().node);
  if (!is_look_up || std::ranges::count(opener.is_parameter(), true) == 0) return;
  statement = std::move(parser.statements[0]);
  is_parameter = opener.is_parameter();
}

duckdb::unique_ptr<duckdb::Expression> with_literals(duckdb::ClientContext& client,
                                                     const duckdb::Expression& expression,
                                                     std::span<const Literal> literals) {
  duckdb::unique_ptr<duckdb::Expression> copy = expression.Copy();
  fill_in(client, copy, literals);
  return copy;
}

}  // namespace dipper::engine::duck
