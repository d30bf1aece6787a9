// INSERT, UPDATE, DELETE and MERGE.
#include <fmt/format.h>

#include <algorithm>

#include "hiveql/grammar.h"
#include "hiveql/limits.h"

namespace dipper::hiveql::grammar {
namespace {

using Action = Merge::Clause::Action;

Insert insert(TokenStream& tokens, std::vector<CommonTable> with, Box<From> source) {
  Insert result{.overwrite = tokens.accept("overwrite")};
  if (!result.overwrite) tokens.expect("into");
  result.table.position = tokens.position();
  const bool local = result.overwrite && tokens.accept("local directory");
  if (local || (result.overwrite && tokens.accept("directory"))) {
    result.directory = {.path = tokens.string(), .local = local};
    while (format_clause(tokens, result.directory->format)) {
    }
  } else {
    tokens.accept("table");
    result.table = table_name(tokens);
    result.partition = partition_spec(tokens);
    result.if_not_exists = result.overwrite && !result.partition.empty() && tokens.accept("if not exists");
    if (tokens.at("(") && !at_query(tokens, 1)) result.columns = bracketed_names(tokens);
  }
  if (with.empty()) with = with_clause(tokens);
  result.query = query_body(tokens, std::move(with), std::move(source));
  return result;
}

Statement inserts(TokenStream& tokens, const std::vector<CommonTable>& with, const Box<From>& source) {
  MultiInsert all;
  while (tokens.at("insert")) {
    if (!source && !all.branches.empty()) {
      throw Error(ErrorCode::Syntax, "a statement with several INSERTs must begin with their FROM clause",
                  Hint{"or put a ';' between them"}, tokens.position());
    }
    if (all.branches.size() == kMaxBranches) {
      throw Error(ErrorCode::LimitExceeded, fmt::format("the statement has more than {} INSERTs", kMaxBranches),
                  Hint{"use dynamic partitions"}, tokens.position());
    }
    tokens.take();
    all.branches.push_back(insert(tokens, with, source));
  }
  if (all.branches.size() == 1) return std::move(all.branches[0]);
  return all;
}

Merge target(TokenStream& tokens) {
  Merge merge{.table = table_name(tokens)};
  if (tokens.accept("as") || (tokens.at_alias() && !tokens.at("set"))) merge.alias = tokens.name();
  return merge;
}

void assignments(TokenStream& tokens, const Merge& merge, Merge::Clause& clause) {
  tokens.expect("set");
  clause.values = tokens.list([&] {
    if (tokens.at(".", 1) && tokens.peek().text == (merge.alias.empty() ? merge.table.name : merge.alias)) {
      tokens.take();
      tokens.take();
    }
    clause.columns.push_back(tokens.any_name());
    tokens.expect("=");
    return expression(tokens);
  });
}

Merge update_or_delete(TokenStream& tokens, Action action) {
  Merge merge = target(tokens);
  Merge::Clause clause{.action = action, .position = tokens.position()};
  if (action == Action::Update) assignments(tokens, merge, clause);
  merge.clauses.push_back(std::move(clause));
  if (tokens.accept("where")) merge.condition = Box(expression(tokens));
  return merge;
}

Merge::Clause when_clause(TokenStream& tokens, const Merge& merge) {
  Merge::Clause clause{.position = tokens.position()};
  tokens.expect("when");
  const bool matched = !tokens.accept("not");
  tokens.expect("matched");
  if (tokens.accept("and")) clause.condition = Box(expression(tokens));
  tokens.expect("then");
  if (!matched) {
    tokens.expect("insert");
    clause.action = Action::Insert;
    if (tokens.at("(")) clause.columns = bracketed_names(tokens);
    tokens.expect("values");
    clause.values = tokens.bracketed([&] { return expressions(tokens); });
  } else if (tokens.accept("delete")) {
    clause.action = Action::Delete;
  } else {
    if (!tokens.accept("update")) tokens.fail("UPDATE or DELETE");
    assignments(tokens, merge, clause);
  }
  return clause;
}

Merge merge(TokenStream& tokens) {
  tokens.expect("into");
  Merge result = target(tokens);
  tokens.expect("using");
  result.source = source(tokens);
  tokens.expect("on");
  result.condition = Box(expression(tokens));
  while (result.clauses.empty() || tokens.at("when")) {
    Merge::Clause clause = when_clause(tokens, result);
    if (std::ranges::any_of(result.clauses, [&](const Merge::Clause& earlier) {
          return !earlier.condition && (earlier.action == Action::Insert) == (clause.action == Action::Insert);
        })) {
      throw Error(ErrorCode::Syntax, "no row can reach this clause, because an earlier one has no condition",
                  Hint{"give that one an AND"}, clause.position);
    }
    if (result.clauses.size() == kMaxBranches) {
      throw Error(ErrorCode::LimitExceeded, fmt::format("the MERGE has more than {} clauses", kMaxBranches),
                  Hint{"use CASE in one of them"}, clause.position);
    }
    result.clauses.push_back(std::move(clause));
  }
  return result;
}

}  // namespace

Statement query_or_change(TokenStream& tokens) {
  std::vector<CommonTable> with = with_clause(tokens);
  if (tokens.at_any({"update", "delete", "merge"})) {
    const std::string verb = tokens.take().text;
    if (verb == "delete") tokens.expect("from");
    Merge result =
        verb == "merge" ? merge(tokens) : update_or_delete(tokens, verb == "update" ? Action::Update : Action::Delete);
    result.with = std::move(with);
    return result;
  }
  Box<From> source = leading_from(tokens);
  if (tokens.at("insert")) return inserts(tokens, with, source);
  return query_body(tokens, std::move(with), std::move(source));
}

}  // namespace dipper::hiveql::grammar
