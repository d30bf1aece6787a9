#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/strings/text.h"
#include "hiveql/grammar.h"
#include "hiveql/limits.h"

namespace dipper::hiveql::grammar {
namespace {

From from(TokenStream& tokens);

void limit_chain(TokenStream& tokens, std::size_t length, std::string_view what) {
  if (length < kMaxChain) return;
  throw Error(ErrorCode::LimitExceeded, fmt::format("the query has more than {} {} in a row", kMaxChain, what),
              Hint{"collect part of the result in a temporary table"}, tokens.position());
}

Sample sample(TokenStream& tokens) {
  if (tokens.accept("bucket")) {
    const Position position = tokens.position();
    Sample::Bucket bucket{tokens.whole_number()};
    tokens.expect("out of");
    bucket.out_of = tokens.whole_number();
    if (bucket.number < 1 || bucket.number > bucket.out_of) {
      throw Error(ErrorCode::Syntax, "the bucket must be from 1 to the number of buckets", position);
    }
    if (tokens.accept("on")) bucket.on = expressions(tokens);
    return {std::move(bucket)};
  }
  if (tokens.at("percent", 1)) {
    const auto share = tokens.at(Token::Kind::Number) ? parse_number<double>(tokens.peek().text) : std::nullopt;
    if (!share || *share > 100) tokens.fail("a percentage from 0 to 100");
    tokens.take();
    tokens.take();
    return {Sample::Percent{*share}};
  }
  if (!tokens.at("rows", 1)) tokens.fail("BUCKET, n PERCENT or n ROWS");
  const Sample::Rows rows{tokens.whole_number()};
  tokens.take();
  return {rows};
}

Box<AsOf> as_of(TokenStream& tokens) {
  if (!tokens.at_any({"for system_time", "for system_version"})) return {};
  tokens.take();
  const AsOf::Kind kind = tokens.take().text == "system_time" ? AsOf::Kind::Time : AsOf::Kind::Version;
  tokens.expect("as of");
  return Box(AsOf{kind, arithmetic(tokens)});
}

/// After an opening bracket in FROM, tells a query from joined tables. Both may begin with further brackets.
bool at_derived_table(TokenStream& tokens) {
  std::size_t ahead = 1;
  if (!tokens.at("(", ahead)) return at_query(tokens, ahead);
  for (int open = 1; open > 0 && open <= kMaxNesting && !tokens.at(Token::Kind::End, ahead);) {
    ++ahead;
    open += static_cast<int>(tokens.at("(", ahead)) - static_cast<int>(tokens.at(")", ahead));
  }
  std::size_t first = 1;
  while (tokens.at("(", first) && first <= kMaxNesting) ++first;
  return at_query(tokens, first) &&
         tokens.at_any({")", "union", "intersect", "except", "minus", "order", "limit"}, ahead + 1);
}

LateralView lateral_view(TokenStream& tokens) {
  LateralView view{.outer = tokens.accept("outer"), .call = primary(tokens)};
  if (tokens.at_alias()) view.alias = tokens.name();
  if (tokens.accept("as")) view.column_aliases = tokens.list([&] { return tokens.name(); });
  return view;
}

std::optional<Join::Kind> accept_join(TokenStream& tokens) {
  if (tokens.accept_any({",", "join", "inner join", "cross join"})) return Join::Kind::Inner;
  if (tokens.accept_any({"left join", "left outer join"})) return Join::Kind::Left;
  if (tokens.accept_any({"right join", "right outer join"})) return Join::Kind::Right;
  if (tokens.accept_any({"full join", "full outer join"})) return Join::Kind::Full;
  if (tokens.accept("left semi join")) return Join::Kind::Semi;
  if (tokens.accept_any({"left anti join", "anti join"})) return Join::Kind::Anti;
  return std::nullopt;
}

From from(TokenStream& tokens) {
  From result{source(tokens)};
  while (true) {
    limit_chain(tokens, result.steps.size(), "joins");
    if (tokens.accept("lateral view")) {
      result.steps.emplace_back(lateral_view(tokens));
      continue;
    }
    const auto kind = accept_join(tokens);
    if (!kind) return result;
    Join join{*kind, source(tokens)};
    // Lateral views before a join's condition belong to its right side.
    From right{join.right};
    while (tokens.accept("lateral view")) {
      limit_chain(tokens, right.steps.size(), "lateral views");
      right.steps.emplace_back(lateral_view(tokens));
    }
    if (tokens.accept("on")) {
      join.on = Box(expression(tokens));
    } else if (tokens.accept("using")) {
      join.using_columns = bracketed_names(tokens);
    }
    if (!right.steps.empty() && (join.on || !join.using_columns.empty())) {
      join.right = {.rows = Box(std::exchange(right, {})), .position = join.right.position};
    }
    result.steps.emplace_back(std::move(join));
    std::ranges::move(right.steps, std::back_inserter(result.steps));
  }
}

SelectItem select_item(TokenStream& tokens) {
  const Position position = tokens.position();
  if (tokens.accept("*")) return {Expr{Star{}, position}};
  if (tokens.at("transform (")) throw needs_java("TRANSFORM", position);
  SelectItem item{expression(tokens)};
  if (tokens.accept("as")) {
    item.aliases = tokens.at("(") ? bracketed_names(tokens) : std::vector{tokens.name()};
  } else if (tokens.at_alias()) {
    item.aliases = {tokens.name()};
  }
  return item;
}

/// Brackets around a list of keys, or around none, only group them.
std::vector<Expr> key_set(TokenStream& tokens) {
  if (tokens.accept("( )")) return {};
  const bool bracketed = tokens.at("(");
  Expr expr = expression(tokens);
  const Call* row = expr.as<Call>();
  return bracketed && row != nullptr && row->name == "struct" ? row->arguments : std::vector{std::move(expr)};
}

GroupBy group_by(TokenStream& tokens) {
  GroupBy result;
  if (tokens.at_any({"rollup (", "cube ("})) {
    result.kind = tokens.take().text == "cube" ? GroupBy::Kind::Cube : GroupBy::Kind::Rollup;
    result.keys = tokens.bracketed([&] { return expressions(tokens); });
    return result;
  }
  if (!tokens.at("grouping sets")) {
    for (auto& keys : tokens.list([&] { return key_set(tokens); })) {
      std::ranges::move(keys, std::back_inserter(result.keys));
    }
  }
  if (tokens.accept("with rollup")) {
    result.kind = GroupBy::Kind::Rollup;
  } else if (tokens.accept("with cube")) {
    result.kind = GroupBy::Kind::Cube;
  } else if (tokens.accept("grouping sets")) {
    result.kind = GroupBy::Kind::Sets;
    result.sets = tokens.bracketed_list([&] { return key_set(tokens); });
  }
  return result;
}

/// `source` is a FROM clause that came first, if any.
Box<Select> select(TokenStream& tokens, Box<From> source) {
  tokens.expect("select");
  Select result{.distinct = !tokens.accept("all") && tokens.accept("distinct"), .from = std::move(source)};
  result.items = tokens.list([&] { return select_item(tokens); });
  if (!result.from && tokens.accept("from")) result.from = Box(from(tokens));
  if (tokens.accept("where")) result.where = Box(expression(tokens));
  if (tokens.accept("group")) {
    tokens.expect("by");
    result.group_by = group_by(tokens);
  }
  if (tokens.accept("having")) result.having = Box(expression(tokens));
  if (tokens.accept("window")) {
    result.windows = tokens.list([&] {
      std::string name = tokens.name();
      tokens.expect("as");
      return NamedWindow{std::move(name), window(tokens)};
    });
  }
  if (tokens.accept("qualify")) result.qualify = Box(expression(tokens));
  return Box(std::move(result));
}

Term term(TokenStream& tokens) {
  if (tokens.at("(")) return Box(tokens.bracketed([&] { return query(tokens); }));
  if (!tokens.accept("values")) return select(tokens, leading_from(tokens));
  return Values{tokens.list([&] { return tokens.bracketed([&] { return expressions(tokens); }); })};
}

std::optional<SetOperation::Kind> accept_set_operator(TokenStream& tokens) {
  if (tokens.accept("union")) return SetOperation::Kind::Union;
  if (tokens.accept("intersect")) return SetOperation::Kind::Intersect;
  if (tokens.accept_any({"except", "minus"})) return SetOperation::Kind::Except;
  return std::nullopt;
}

void order_and_limit(TokenStream& tokens, Query& query) {
  if (tokens.accept("order")) {
    tokens.expect("by");
    query.order_by = sort_keys(tokens);
  } else if (tokens.accept("cluster by")) {
    query.distribute_by = key_set(tokens);
    if (tokens.accept(",")) std::ranges::move(expressions(tokens), std::back_inserter(query.distribute_by));
    for (const Expr& key : query.distribute_by) query.order_by.push_back({Box(key), false, true});
  } else {
    if (tokens.accept("distribute by")) query.distribute_by = expressions(tokens);
    if (tokens.accept("sort by")) query.order_by = sort_keys(tokens);
  }
  if (!tokens.accept("limit")) return;
  query.limit = tokens.whole_number();
  if (tokens.accept(",")) {
    query.offset = *std::exchange(query.limit, tokens.whole_number());
  } else if (tokens.accept("offset")) {
    query.offset = tokens.whole_number();
  }
}

}  // namespace

bool at_query(TokenStream& tokens, std::size_t ahead) {
  return tokens.at_any({"select", "with", "from", "values ("}, ahead);
}

std::string database_name(TokenStream& tokens) {
  std::string name = tokens.name();
  while (tokens.accept(".")) name += "." + tokens.any_name();
  return name;
}

TableName table_name(TokenStream& tokens) {
  TableName table{.position = tokens.position()};
  table.name = tokens.name();
  // Hive also takes the dot inside one pair of backticks, and its SHOW CREATE TABLE once printed that.
  if (tokens.accept(".")) {
    table.database = std::exchange(table.name, tokens.any_name());
    // After `kafka`, a further dot belongs to a topic's name.
    while (table.database != "kafka" && tokens.accept(".")) {
      table.database += "." + std::exchange(table.name, tokens.any_name());
    }
  } else if (const auto parts = split(table.name, '.'); parts.size() == 2 && !parts[0].empty() && !parts[1].empty()) {
    return {std::string(parts[0]), std::string(parts[1]), table.position};
  }
  if (tokens.at("-") || tokens.at(".")) {
    tokens.fail("the end of the table's name", Hint{"a name with '-' or '.' needs backticks, as in `app.log-v1`"});
  }
  return table;
}

TableName table_or_path(TokenStream& tokens) {
  if (!tokens.at(Token::Kind::String)) return table_name(tokens);
  const Position position = tokens.position();
  return {TableName::kPath, tokens.path(), position};
}

std::vector<std::string> bracketed_names(TokenStream& tokens) {
  return tokens.bracketed_list([&] { return tokens.name(); });
}

Query query(TokenStream& tokens) { return query_body(tokens, with_clause(tokens), {}); }

Source source(TokenStream& tokens) {
  Source result{.position = tokens.position()};
  if (tokens.at("pipe_rows (")) {
    tokens.take();
    result.rows = tokens.bracketed([&] { return pipe_rows(tokens); });
  } else if (!tokens.at("(")) {
    TableName table = table_or_path(tokens);
    if (tokens.at("(")) {
      throw Error(ErrorCode::Syntax, "FROM cannot call a function", Hint{"use LATERAL VIEW for a table function"},
                  result.position);
    }
    if (tokens.accept("tablesample")) result.sample = tokens.bracketed([&] { return sample(tokens); });
    table.as_of = as_of(tokens);
    result.rows = std::move(table);
  } else if (at_derived_table(tokens)) {
    result.rows = Box(tokens.bracketed([&] { return query(tokens); }));
  } else {
    result.rows = Box(tokens.bracketed([&] { return from(tokens); }));
    return result;
  }
  if (tokens.accept("as") || tokens.at_alias()) {
    result.alias = tokens.name();
    if (tokens.at("(")) result.column_aliases = bracketed_names(tokens);
  }
  return result;
}

Box<From> leading_from(TokenStream& tokens) { return tokens.accept("from") ? Box(from(tokens)) : Box<From>(); }

std::vector<CommonTable> with_clause(TokenStream& tokens) {
  if (!tokens.accept("with")) return {};
  if (tokens.at("recursive") && tokens.at_name(1)) {
    throw Error(ErrorCode::Unsupported, "HiveQL has no recursive queries", tokens.position());
  }
  return tokens.list([&] {
    CommonTable table{.position = tokens.position()};
    table.name = tokens.name();
    if (tokens.at("(")) table.column_aliases = bracketed_names(tokens);
    tokens.expect("as");
    table.query = Box(tokens.bracketed([&] { return query(tokens); }));
    return table;
  });
}

Query query_body(TokenStream& tokens, std::vector<CommonTable> with, Box<From> source) {
  Query result{std::move(with), source ? select(tokens, std::move(source)) : term(tokens)};
  while (true) {
    const Position position = tokens.position();
    const auto kind = accept_set_operator(tokens);
    if (!kind) break;
    limit_chain(tokens, result.rest.size(), "set operations");
    const bool all = !tokens.accept("distinct") && tokens.accept("all");
    result.rest.push_back({*kind, all, term(tokens), position});
  }
  order_and_limit(tokens, result);
  return result;
}

}  // namespace dipper::hiveql::grammar
