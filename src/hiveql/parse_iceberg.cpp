// The clauses and statements that only Iceberg tables take.
#include <fmt/format.h>

#include <array>

#include "common/config/hadoop_settings.h"
#include "hiveql/grammar.h"

namespace dipper::hiveql::grammar {
namespace {

/// Each spelling of a transform, and the transform.
constexpr auto kTransformWords = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"identity", "identity"},
    {"bucket", "bucket"},
    {"truncate", "truncate"},
    {"year", "year"},
    {"years", "year"},
    {"month", "month"},
    {"months", "month"},
    {"day", "day"},
    {"days", "day"},
    {"date", "day"},
    {"hour", "hour"},
    {"hours", "hour"},
    {"date_hour", "hour"},
    {"void", "void"},
});

std::string transform_word(TokenStream& tokens) {
  for (const auto& [word, transform] : kTransformWords) {
    if (tokens.accept(word)) return std::string(transform);
  }
  tokens.fail("YEAR, MONTH, DAY, HOUR, BUCKET, TRUNCATE or a column's name");
}

PartitionTransform partition_transform(TokenStream& tokens) {
  PartitionTransform result{.transform = "identity", .position = tokens.position()};
  if (!tokens.at("(", 1)) {
    result.column = column_path(tokens);
    return result;
  }
  result.transform = transform_word(tokens);
  tokens.expect("(");
  if (result.transform == "bucket" || result.transform == "truncate") {
    result.size = tokens.whole_number();
    tokens.expect(",");
  }
  result.column = column_path(tokens);
  tokens.expect(")");
  return result;
}

Box<Expr> bracketed_argument(TokenStream& tokens) {
  return Box(tokens.bracketed([&] { return expression(tokens); }));
}

ExpireSnapshots expire_snapshots(TokenStream& tokens, const TableName& table) {
  ExpireSnapshots result{table};
  if (tokens.accept("between")) {
    result.from = Box(arithmetic(tokens));
    tokens.expect("and");
    result.to = Box(arithmetic(tokens));
  } else if (!tokens.accept("( )") && tokens.at("(")) {
    result.argument = bracketed_argument(tokens);
  }
  if (!result.from && tokens.accept("retain last")) result.retain_last = tokens.whole_number();
  return result;
}

void rewrite_clauses(TokenStream& tokens, OptimizeTable& optimize) {
  if (tokens.accept("where")) optimize.where = Box(expression(tokens));
  if (tokens.accept("order by")) optimize.order_by = sort_keys(tokens);
}

}  // namespace

std::vector<std::string> column_path(TokenStream& tokens) {
  std::vector<std::string> names{tokens.any_name()};
  while (tokens.accept(".")) names.push_back(tokens.any_name());
  return names;
}

std::vector<PartitionTransform> partition_transforms(TokenStream& tokens) {
  if (tokens.accept("( )")) return {};
  return tokens.bracketed_list([&] { return partition_transform(tokens); });
}

void refuse_other_iceberg_clauses(TokenStream& tokens) {
  for (const char* phrase : {"create branch", "create tag", "create or replace", "drop branch", "drop tag",
                             "rename branch", "replace branch", "replace tag", "convert to iceberg", "set write",
                             "execute fast-forward", "execute cherry-pick", "execute delete"}) {
    if (!tokens.at(filled(phrase, "-", " - "))) continue;
    throw Error(ErrorCode::Unsupported, fmt::format("ALTER TABLE ... {} is not supported", upper(phrase)),
                Hint{tokens.at("convert") ? "copy the table with CREATE TABLE ... STORED BY ICEBERG AS SELECT"
                                          : "do that in another engine: Dipper keeps what it finds"},
                tokens.position());
  }
}

Statement execute_on_table(TokenStream& tokens, const TableName& table) {
  if (tokens.accept("expire_snapshots")) return expire_snapshots(tokens, table);
  const bool is_rollback = tokens.accept("rollback");
  if (!is_rollback && !tokens.accept("set_current_snapshot")) {
    tokens.fail("ROLLBACK, SET_CURRENT_SNAPSHOT or EXPIRE_SNAPSHOTS");
  }
  return AlterTable{table, AlterTable::SetSnapshot{bracketed_argument(tokens), is_rollback}};
}

OptimizeTable optimize(TokenStream& tokens) {
  tokens.expect("table");
  OptimizeTable result{table_name(tokens)};
  tokens.expect("rewrite data");
  rewrite_clauses(tokens, result);
  return result;
}

OptimizeTable compact(TokenStream& tokens, const TableName& table, PartitionSpec partition) {
  OptimizeTable result{table, std::move(partition), lower(tokens.string())};
  // Dipper has no queue of compactions, so the statement always waits.
  tokens.accept("and wait");
  rewrite_clauses(tokens, result);
  tokens.accept("and wait");
  if (tokens.accept("with overwrite tblproperties")) result.properties = properties(tokens);
  return result;
}

}  // namespace dipper::hiveql::grammar
