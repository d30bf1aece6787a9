// The statements about a table's partitions and files.
#include "hiveql/grammar.h"

namespace dipper::hiveql::grammar {
namespace {

PartitionSpec terms(TokenStream& tokens, bool compares) {
  tokens.expect("partition");
  return tokens.bracketed_list([&] {
    PartitionTerm term{.position = tokens.position()};
    term.key = tokens.any_name();
    if (compares && tokens.accept_any({"<>", "!="})) {
      term.comparison = "!=";
    } else if (compares && tokens.at_any({"<", "<=", ">", ">="})) {
      term.comparison = tokens.take().text;
    } else if (tokens.accept_any({"=", "=="})) {
      term.comparison = "=";
    }
    if (!term.comparison.empty()) term.value = Box(arithmetic(tokens));
    return term;
  });
}

AlterPartitions::Add add(TokenStream& tokens) {
  AlterPartitions::Add result{.if_not_exists = tokens.accept("if not exists")};
  while (result.partitions.empty() || tokens.accept(",") || tokens.at("partition")) {
    PartitionSpec partition = terms(tokens, false);
    result.partitions.emplace_back(std::move(partition), tokens.accept("location") ? tokens.string() : "");
  }
  return result;
}

AlterPartitions::Drop drop_partitions(TokenStream& tokens) {
  AlterPartitions::Drop result{.if_exists = tokens.accept("if exists")};
  result.partitions = tokens.list([&] { return terms(tokens, true); });
  result.purge = tokens.accept("purge");
  return result;
}

}  // namespace

PartitionSpec partition_spec(TokenStream& tokens) {
  return tokens.at("partition (") ? terms(tokens, false) : PartitionSpec();
}

std::optional<Statement> alter_partitions(TokenStream& tokens, const TableName& table) {
  if (!tokens.at_any({"add columns", "add column"}) && tokens.accept("add")) return AlterPartitions{table, add(tokens)};
  if (!tokens.at("drop column") && tokens.accept("drop")) return AlterPartitions{table, drop_partitions(tokens)};
  if (tokens.accept("recover partitions")) return CheckTable{table, true};
  PartitionSpec partition = partition_spec(tokens);
  if (tokens.accept("concatenate")) return Concatenate{table, std::move(partition)};
  if (tokens.accept("compact")) return compact(tokens, table, std::move(partition));
  if (partition.empty()) return std::nullopt;
  if (tokens.accept("set serdeproperties")) {
    return AlterPartitions{table,
                           AlterPartitions::SetFormat{std::move(partition), {.serde_properties = properties(tokens)}}};
  }
  if (std::optional<FileFormat> format = format_change(tokens)) {
    return AlterPartitions{table, AlterPartitions::SetFormat{std::move(partition), std::move(*format)}};
  }
  if (tokens.accept("rename to")) {
    return AlterPartitions{table, AlterPartitions::Rename{std::move(partition), terms(tokens, false)}};
  }
  if (!tokens.accept("set location")) {
    tokens.fail("RENAME TO PARTITION, SET LOCATION, SET FILEFORMAT, SET SERDE or CONCATENATE");
  }
  return AlterPartitions{table, AlterPartitions::SetLocation{std::move(partition), tokens.string()}};
}

Statement load(TokenStream& tokens) {
  tokens.expect("data");
  LoadData result{tokens.accept("local")};
  tokens.expect("inpath");
  result.path = tokens.string();
  result.overwrite = tokens.accept("overwrite");
  tokens.expect("into table");
  result.table = table_name(tokens);
  result.partition = partition_spec(tokens);
  return result;
}

Statement msck(TokenStream& tokens) {
  CheckTable result{.repair = tokens.accept("repair")};
  tokens.expect("table");
  result.table = table_name(tokens);
  result.adds = !tokens.accept("drop partitions");
  result.drops = !result.adds || (!tokens.accept("add partitions") && tokens.accept("sync partitions"));
  return result;
}

Statement analyze(TokenStream& tokens) {
  tokens.expect("table");
  AnalyzeTable result{table_name(tokens), partition_spec(tokens)};
  tokens.expect("compute statistics");
  result.counts_rows = !tokens.accept("noscan");
  if (tokens.accept("for columns") && tokens.at_name()) tokens.list([&] { return tokens.name(); });
  return result;
}

Statement show_partitions(TokenStream& tokens) {
  ShowPartitions result{table_name(tokens), partition_spec(tokens)};
  if (tokens.accept("where")) result.where = Box(expression(tokens));
  if (tokens.accept("order by")) result.order_by = sort_keys(tokens);
  if (tokens.accept("limit")) result.limit = tokens.whole_number();
  return result;
}

}  // namespace dipper::hiveql::grammar
