// CREATE, ALTER, DROP and SHOW for indexes.
#include <fmt/format.h>

#include "common/strings/text.h"
#include "hiveql/grammar.h"

namespace dipper::hiveql::grammar {
namespace {

TableName indexed_table(TokenStream& tokens) {
  tokens.expect("on");
  tokens.accept("table");
  return table_name(tokens);
}

CreateIndex::Kind index_kind(TokenStream& tokens) {
  const Position position = tokens.position();
  const std::string given = tokens.at(Token::Kind::String) ? tokens.string() : tokens.name();
  if (equals_ignoring_case(trim(given), "bloom")) return CreateIndex::Kind::Bloom;
  if (equals_ignoring_case(trim(given), "ngram")) return CreateIndex::Kind::Ngram;
  throw Error(ErrorCode::Unsupported, fmt::format("there is no kind of index {}", excerpt(given)),
              Hint{"'BLOOM' serves = and IN, and 'NGRAM' serves LIKE and RLIKE"}, position);
}

}  // namespace

CreateIndex create_index(TokenStream& tokens) {
  CreateIndex index{.if_not_exists = tokens.accept("if not exists"),
                    .name = tokens.name(),
                    .table = indexed_table(tokens),
                    .columns = tokens.bracketed([&] { return expressions(tokens); })};
  while (true) {
    if (tokens.accept("as")) {
      index.kind = index_kind(tokens);
    } else if (tokens.accept("with deferred rebuild")) {
      index.deferred = true;
    } else if (tokens.accept("every")) {
      index.every_seconds = period(tokens);
    } else if (tokens.accept("idxproperties")) {
      index.properties = properties(tokens);
    } else {
      return index;
    }
  }
}

AlterIndex alter_index(TokenStream& tokens) {
  AlterIndex alter{tokens.name(), indexed_table(tokens)};
  if (tokens.accept("every")) {
    alter.every_seconds = period(tokens);
  } else if (tokens.accept("unschedule")) {
    alter.every_seconds = 0;
  } else if (!tokens.accept("rebuild")) {
    tokens.fail("REBUILD, EVERY or UNSCHEDULE");
  }
  return alter;
}

DropIndex drop_index(TokenStream& tokens) { return {tokens.accept("if exists"), tokens.name(), indexed_table(tokens)}; }

ShowIndexes show_indexes(TokenStream& tokens) {
  TableName table = indexed_table(tokens);
  if (table.database.empty() && tokens.accept_any({"in", "from"})) table.database = tokens.name();
  return {std::move(table)};
}

}  // namespace dipper::hiveql::grammar
