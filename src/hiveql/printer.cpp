#include "hiveql/printer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/overloaded.h"
#include "common/strings/text.h"
#include "hiveql/token_stream.h"

namespace dipper::hiveql {
namespace {

/// How tightly an expression holds together. An operand needs brackets if it is looser than its place allows.
enum class Grip : std::uint8_t { Logic, Comparison, Sum, Product, Atom };

struct Printed {
  std::string text;
  Grip grip = Grip::Atom;
};

Printed render(const Expr& expr);
std::string print_from(const From& from);

template <typename Enum, std::size_t size>
std::string_view word(Enum value, const std::array<const char*, size>& words) {
  return words.at(static_cast<std::size_t>(value));
}

template <typename Item, typename Print>
std::string each(const std::vector<Item>& items, Print print_item, std::string_view separator = ", ") {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const Item& item : items) parts.push_back(print_item(item));
  return join(parts, separator);
}

std::string list(const std::vector<Expr>& items) {
  return each(items, [](const Expr& item) { return print(item); });
}

std::string clause(std::string_view keyword, const std::string& body) {
  return body.empty() ? "" : fmt::format(" {} {}", keyword, body);
}

std::string clause(std::string_view keyword, const Box<Expr>& body) {
  return body ? clause(keyword, print(*body)) : "";
}

std::string names(const std::vector<std::string>& items) { return each(items, quote_name); }
std::string bracketed_names(const std::vector<std::string>& items) {
  return items.empty() ? "" : " (" + names(items) + ")";
}

std::string operand(const Expr& expr, Grip least) {
  const Printed printed = render(expr);
  return printed.grip < least ? "(" + printed.text + ")" : printed.text;
}

std::string print_keys(const std::vector<SortKey>& keys) {
  return each(keys, [](const SortKey& key) {
    const char* nulls = key.nulls_first.value_or(false) ? " NULLS FIRST" : " NULLS LAST";
    return print(*key.expression) + (key.descending ? " DESC" : "") + (key.nulls_first ? nulls : "");
  });
}

std::string print_bound(const FrameBound& bound) {
  if (bound.side == FrameBound::Side::Current) return "CURRENT ROW";
  return (bound.distance ? std::to_string(*bound.distance) : "UNBOUNDED") +
         (bound.side == FrameBound::Side::Preceding ? " PRECEDING" : " FOLLOWING");
}

std::string print_window(const Window& window) {
  std::string text = window.base.empty() ? "" : quote_name(window.base);
  text += clause("PARTITION BY", each(window.partition_by, [](const Box<Expr>& key) { return print(*key); }));
  text += clause("ORDER BY", print_keys(window.order_by));
  if (const auto& frame = window.frame) {
    text += fmt::format(" {} BETWEEN {} AND {}", frame->rows ? "ROWS" : "RANGE", print_bound(frame->start),
                        print_bound(frame->end));
  }
  return fmt::format("({})", trim(text));
}

std::string print_literal(const Literal& literal) {
  switch (literal.kind) {
    case Kind::Void:
      return "NULL";
    case Kind::TinyInt:
      return literal.text + "Y";
    case Kind::SmallInt:
      return literal.text + "S";
    case Kind::BigInt:
      return literal.text + "L";
    case Kind::Decimal:
      return literal.text + "BD";
    case Kind::Float:
      return literal.text + "F";
    case Kind::Double:
      return literal.text + "D";
    case Kind::String:
      return quote_string(literal.text);
    case Kind::Date:
      return "DATE " + quote_string(literal.text);
    case Kind::Timestamp:
      return "TIMESTAMP " + quote_string(literal.text);
    case Kind::Instant:
      return "TIMESTAMPLOCALTZ " + quote_string(literal.text);
    default:
      return literal.text;
  }
}

/// Empty unless the call is a plain use of an operator that reads better between its operands.
std::optional<Printed> render_infix(const Call& call) {
  const auto& operands = call.arguments;
  const auto is_star = [](const Expr& expr) { return expr.as<Star>() != nullptr; };
  if (operands.size() < 2 || call.distinct || call.ignore_nulls || call.filter || call.over ||
      !call.within_group.empty() || std::ranges::any_of(operands, is_star)) {
    return std::nullopt;
  }
  const auto among = [&](std::initializer_list<std::string_view> symbols) {
    return std::ranges::count(symbols, call.name) > 0;
  };
  if (among({"and", "or"})) {
    const auto term = [](const Expr& expr) { return operand(expr, Grip::Comparison); };
    return Printed{each(operands, term, " " + upper(call.name) + " "), Grip::Logic};
  }
  const auto binary = [&](Grip grip, Grip left, Grip right) {
    return Printed{fmt::format("{} {} {}", operand(operands[0], left), call.name, operand(operands[1], right)), grip};
  };
  if (operands.size() > 2) return std::nullopt;
  if (among({"=", "<>", "<=>", "<", "<=", ">", ">="})) return binary(Grip::Comparison, Grip::Sum, Grip::Sum);
  if (among({"+", "-"})) return binary(Grip::Sum, Grip::Sum, Grip::Product);
  if (among({"*", "/", "%"})) return binary(Grip::Product, Grip::Product, Grip::Atom);
  return std::nullopt;
}

Printed render_call(const Call& call) {
  if (auto infix = render_infix(call)) return std::move(*infix);
  // In some place where a call may stand, each of these begins something else.
  constexpr auto kOpeners = std::to_array<std::string_view>(
      {"both", "cube", "interval", "leading", "outer", "rollup", "trailing", "transform", "values"});
  const bool plain = std::ranges::all_of(call.name, [](char c) { return is_letter(c) || c == '_'; }) &&
                     !is_keyword(call.name) && std::ranges::count(kOpeners, call.name) == 0;
  // IN may follow the first argument of `position`, so no comparison can stand there bare.
  const Grip least = call.name == "position" ? Grip::Sum : Grip::Logic;
  std::string text =
      fmt::format("{}({}{})", plain ? call.name : quote_name(call.name), call.distinct ? "DISTINCT " : "",
                  each(call.arguments, [&](const Expr& argument) { return operand(argument, least); }));
  if (call.ignore_nulls) text += " IGNORE NULLS";
  if (!call.within_group.empty()) text += fmt::format(" WITHIN GROUP (ORDER BY {})", print_keys(call.within_group));
  if (call.filter) text += fmt::format(" FILTER (WHERE {})", print(*call.filter));
  if (call.over) text += " OVER " + print_window(*call.over);
  return {std::move(text)};
}

std::string print_case(const Case& choice) {
  std::string text = choice.operand ? "CASE " + print(*choice.operand) : "CASE";
  for (const auto& [when, then] : choice.branches) text += clause("WHEN", when) + clause("THEN", then);
  return text + clause("ELSE", choice.otherwise) + " END";
}

Printed render_subquery(const Subquery& subquery) {
  const std::string query = "(" + print(*subquery.query) + ")";
  if (!subquery.operand) return {subquery.use == Subquery::Use::Exists ? "EXISTS " + query : query};
  return {fmt::format("{} {} {} {}", operand(*subquery.operand, Grip::Sum), subquery.comparison,
                      subquery.use == Subquery::Use::All ? "ALL" : "ANY", query),
          Grip::Comparison};
}

Printed render(const Expr& expr) {
  constexpr std::array kUnits{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "YEAR TO MONTH", "DAY TO SECOND"};
  return std::visit(
      Overloaded{[](const Call& call) { return render_call(call); },
                 [](const Subquery& subquery) { return render_subquery(subquery); },
                 [](const Literal& literal) { return Printed{print_literal(literal)}; },
                 [](const Name& name) { return Printed{quote_name(name.name)}; },
                 [](const Member& member) {
                   // A number would take the dot for its own.
                   const Expr& object = *member.object;
                   const bool is_literal = object.as<Literal>() != nullptr;
                   return Printed{(is_literal ? "(" + print(object) + ")" : operand(object, Grip::Atom)) + "." +
                                  quote_name(member.name)};
                 },
                 [](const Star& star) { return Printed{star.table.empty() ? "*" : quote_name(star.table) + ".*"}; },
                 [](const Case& choice) { return Printed{print_case(choice)}; },
                 [](const Cast& cast) {
                   return Printed{fmt::format("CAST({} AS {}{})", print(*cast.operand), print(cast.type),
                                              clause("FORMAT", cast.format ? quote_string(*cast.format) : ""))};
                 },
                 [&](const Interval& interval) {
                   return Printed{
                       fmt::format("INTERVAL ({}) {}", print(*interval.amount), word(interval.unit, kUnits))};
                 }},
      expr.node);
}

std::string print_sample(const Sample& sample) {
  return std::visit(Overloaded{[](const Sample::Percent& percent) { return fmt::format("{} PERCENT", percent.share); },
                               [](const Sample::Rows& rows) { return fmt::format("{} ROWS", rows.count); },
                               [](const Sample::Bucket& bucket) {
                                 return fmt::format("BUCKET {} OUT OF {}{}", bucket.number, bucket.out_of,
                                                    clause("ON", list(bucket.on)));
                               }},
                    sample.method);
}

std::string print_source(const Source& source) {
  const auto of_pipe = [](const PipeRows& rows) {
    const TableName& pipe = rows.pipe;
    return fmt::format("pipe_rows({})",
                       quote_string(pipe.database.empty() ? pipe.name : pipe.database + "." + pipe.name));
  };
  std::string text = std::visit(Overloaded{of_pipe, [](const TableName& table) { return print(table); },
                                           [](const Box<Query>& query) { return "(" + print(*query) + ")"; },
                                           [](const Box<From>& from) { return "(" + print_from(*from) + ")"; }},
                                source.rows);
  if (source.sample) text += fmt::format(" TABLESAMPLE ({})", print_sample(*source.sample));
  if (const auto* table = std::get_if<TableName>(&source.rows); table != nullptr && table->as_of) {
    constexpr std::array kKinds{"TIME", "VERSION"};
    text += fmt::format(" FOR SYSTEM_{} AS OF ({})", word(table->as_of->kind, kKinds), print(table->as_of->value));
  }
  if (!source.alias.empty()) text += " " + quote_name(source.alias) + bracketed_names(source.column_aliases);
  return text;
}

std::string print_from(const From& from) {
  constexpr std::array kJoins{"JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "LEFT SEMI JOIN", "LEFT ANTI JOIN"};
  std::string text = print_source(from.first);
  for (const auto& step : from.steps) {
    if (const auto* join = std::get_if<Join>(&step)) {
      text += clause(word(join->kind, kJoins), print_source(join->right)) + clause("ON", join->on);
      if (!join->using_columns.empty()) text += " USING" + bracketed_names(join->using_columns);
    } else {
      const auto& view = std::get<LateralView>(step);
      const bool is_call = view.call.as<Call>() != nullptr;
      text += clause(view.outer ? "LATERAL VIEW OUTER" : "LATERAL VIEW",
                     is_call ? operand(view.call, Grip::Atom) : "(" + print(view.call) + ")");
      text += (view.alias.empty() ? "" : " " + quote_name(view.alias)) + clause("AS", names(view.column_aliases));
    }
  }
  return text;
}

std::string print_group_by(const GroupBy& group) {
  const auto set = [](const std::vector<Expr>& keys) {
    return keys.size() == 1 ? print(keys[0]) : "(" + list(keys) + ")";
  };
  const std::string keys = group.keys.empty() ? "()" : list(group.keys);
  constexpr std::array kKinds{"", " WITH ROLLUP", " WITH CUBE", " GROUPING SETS"};
  return fmt::format("{}{}{}", keys, word(group.kind, kKinds),
                     group.sets.empty() ? "" : " (" + each(group.sets, set) + ")");
}

std::string print_select(const Select& select) {
  std::string text = select.distinct ? "SELECT DISTINCT " : "SELECT ";
  text += each(select.items, [](const SelectItem& item) {
    return print(item.expression) +
           (item.aliases.size() > 1 ? " AS" + bracketed_names(item.aliases) : clause("AS", names(item.aliases)));
  });
  if (select.from) text += clause("FROM", print_from(*select.from));
  text += clause("WHERE", select.where);
  if (select.group_by) text += clause("GROUP BY", print_group_by(*select.group_by));
  text += clause("HAVING", select.having);
  text += clause("WINDOW", each(select.windows, [](const NamedWindow& named) {
                   return quote_name(named.name) + " AS " + print_window(named.window);
                 }));
  return text + clause("QUALIFY", select.qualify);
}

std::string print_term(const Term& term) {
  const auto row = [](const std::vector<Expr>& values) { return "(" + list(values) + ")"; };
  return std::visit(Overloaded{[](const Box<Select>& select) { return print_select(*select); },
                               [&](const Values& values) { return "VALUES " + each(values.rows, row); },
                               [](const Box<Query>& query) { return "(" + print(*query) + ")"; }},
                    term);
}

}  // namespace

std::string print(const Query& query) {
  constexpr std::array kOperators{"UNION", "INTERSECT", "EXCEPT"};
  std::string text = each(query.with, [](const CommonTable& table) {
    return fmt::format("{}{} AS ({})", quote_name(table.name), bracketed_names(table.column_aliases),
                       print(*table.query));
  });
  text = (text.empty() ? "" : "WITH " + text + " ") + print_term(query.first);
  for (const SetOperation& operation : query.rest) {
    text += fmt::format(" {}{} {}", word(operation.kind, kOperators), operation.all ? " ALL" : "",
                        print_term(operation.right));
  }
  text += clause("DISTRIBUTE BY", list(query.distribute_by));
  text += clause(query.distribute_by.empty() ? "ORDER BY" : "SORT BY", print_keys(query.order_by));
  if (query.limit) text += fmt::format(" LIMIT {}", *query.limit);
  if (query.offset > 0) text += fmt::format(" OFFSET {}", query.offset);
  return text;
}

std::string print(const Expr& expr) { return render(expr).text; }

std::string print(const TableName& table) {
  if (table.is_path()) return quote_string(table.name);
  return (table.database.empty() ? "" : quote_name(table.database) + ".") + quote_name(table.name);
}

std::string print(const Type& type) {
  if (!type.is_nested()) return type.name();
  const std::string parts = each(
      type.fields,
      [&](const Field& field) {
        return (type.kind == Kind::Struct ? quote_name(field.name) + ":" : "") + print(field.type);
      },
      ",");
  const std::string empty = Type(type.kind).name();
  return fmt::format("{}{}>", trim_end(empty, ">"), parts);
}

std::string quote_name(std::string_view name) { return in_quotes(name, '`'); }

std::string quote_string(std::string_view text) {
  std::string quoted = "'";
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    // An escaped brace keeps `${x}` from being taken for a variable when the text is run again.
    if (c == '\'' || c == '\\' || (c == '{' && at > 0 && text[at - 1] == '$')) quoted += '\\';
    if (const std::size_t named = std::string_view("\n\r\t").find(c); named != std::string_view::npos) {
      quoted += {'\\', std::string_view("nrt")[named]};
    } else {
      quoted += static_cast<unsigned char>(c) < ' ' ? fmt::format("\\{:03o}", c) : std::string(1, c);
    }
  }
  return quoted + "'";
}

}  // namespace dipper::hiveql
