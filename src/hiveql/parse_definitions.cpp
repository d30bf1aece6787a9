// CREATE, ALTER and DROP.
#include <fmt/format.h>

#include <array>

#include "hiveql/grammar.h"

namespace dipper::hiveql::grammar {
namespace {

std::string comment(TokenStream& tokens) { return tokens.accept("comment") ? tokens.string() : ""; }

/// Reads what follows a column's name.
ColumnDefinition completed(TokenStream& tokens, ColumnDefinition column, bool typed = true) {
  if (typed) column.type = type(tokens, FieldNames::AsWritten);
  column.not_null = typed && tokens.accept("not null");
  column.comment = comment(tokens);
  return column;
}

ColumnDefinition column_name(TokenStream& tokens) {
  const Position position = tokens.position();
  return {.name = tokens.any_name(), .position = position};
}

/// The name of a column, or of a field at any depth.
ColumnDefinition field_name(TokenStream& tokens) {
  ColumnDefinition result{.position = tokens.position(), .parents = column_path(tokens)};
  result.name = result.parents.back();
  result.parents.pop_back();
  return result;
}

std::vector<ColumnDefinition> columns(TokenStream& tokens, bool typed = true) {
  return tokens.bracketed_list([&] { return completed(tokens, column_name(tokens), typed); });
}

void delimiters(TokenStream& tokens, Properties& serde_properties) {
  constexpr auto kClauses = std::to_array<std::pair<std::string_view, const char*>>({
      {"fields terminated by", "field.delim"},
      {"escaped by", "escape.delim"},
      {"collection items terminated by", "collection.delim"},
      {"map keys terminated by", "mapkey.delim"},
      {"lines terminated by", "line.delim"},
      {"null defined as", "serialization.null.format"},
  });
  for (const auto& [phrase, key] : kClauses) {
    if (tokens.accept(phrase)) serde_properties[key] = tokens.string();
  }
}

CreateTable::Buckets buckets(TokenStream& tokens) {
  CreateTable::Buckets result{bracketed_names(tokens)};
  if (tokens.accept("sorted by")) result.sorted_by = tokens.bracketed([&] { return sort_keys(tokens); });
  tokens.expect("into");
  result.count = tokens.whole_number();
  tokens.expect("buckets");
  return result;
}

/// False if no clause follows. The clauses may come in any order.
bool table_clause(TokenStream& tokens, CreateTable& table) {
  if (tokens.at("comment")) {
    table.comment = comment(tokens);
  } else if (tokens.accept("partitioned by spec")) {
    table.partition_spec = partition_transforms(tokens);
  } else if (tokens.accept("stored as iceberg")) {
    table.storage_handler = "iceberg";
  } else if (tokens.accept("partitioned by")) {
    table.partitioned_by = columns(tokens, !tokens.at_any({",", ")"}, 2));
  } else if (tokens.accept("clustered by")) {
    table.buckets = buckets(tokens);
  } else if (tokens.accept("stored by")) {
    table.storage_handler = tokens.at(Token::Kind::String) ? tokens.string() : tokens.name();
  } else if (tokens.accept("location")) {
    table.location = tokens.string();
  } else if (tokens.accept("tblproperties")) {
    table.properties = properties(tokens);
  } else {
    return format_clause(tokens, table.format);
  }
  return true;
}

CreateTable create_table(TokenStream& tokens, bool temporary) {
  CreateTable table{.temporary = temporary, .external = tokens.accept("external")};
  if (!table.external) tokens.accept_any({"managed", "transactional"});
  if (!tokens.accept("table")) tokens.fail("TABLE, VIEW, DATABASE, PIPE, MACRO or FUNCTION");
  table.if_not_exists = tokens.accept("if not exists");
  table.table = table_name(tokens);
  if (tokens.at("like file") && tokens.at(Token::Kind::String, 3) && !tokens.at_any({"location", "comment"}, 2)) {
    tokens.expect("like file");
    const Position position = tokens.position();
    table.like_file = CreateTable::LikeFile{tokens.any_name(), tokens.string(), position};
  } else if (tokens.accept("like")) {
    table.like = table_name(tokens);
  } else if (tokens.at("(")) {
    table.columns = columns(tokens);
  }
  while (table_clause(tokens, table)) {
  }
  if (!table.like && !table.like_file && table.columns.empty() && tokens.accept("as")) table.query = query(tokens);
  return table;
}

CreateView create_view(TokenStream& tokens, bool replace) {
  CreateView view{.replace = replace, .if_not_exists = tokens.accept("if not exists")};
  view.view = table_name(tokens);
  if (tokens.at("(")) view.columns = columns(tokens, false);
  view.comment = comment(tokens);
  if (tokens.accept("tblproperties")) view.properties = properties(tokens);
  tokens.expect("as");
  view.query = stored_query(tokens);
  return view;
}

CreateDatabase create_database(TokenStream& tokens) {
  CreateDatabase database{.if_not_exists = tokens.accept("if not exists")};
  database.name = database_name(tokens);
  database.comment = comment(tokens);
  if (tokens.accept("location")) database.location = tokens.string();
  if (tokens.accept("with dbproperties")) database.properties = properties(tokens);
  return database;
}

CreateMacro create_macro(TokenStream& tokens, bool temporary) {
  CreateMacro macro{function_name(tokens), temporary};
  if (!tokens.accept("( )")) macro.parameters = columns(tokens);
  tokens.accept("as");
  macro.body = stored_expression(tokens);
  return macro;
}

CreateFunction create_function(TokenStream& tokens, bool temporary) {
  CreateFunction function{function_name(tokens), temporary};
  tokens.expect("as");
  const Position position = tokens.position();
  function.symbol = tokens.string();
  if (!tokens.accept("using file")) throw needs_java("a Java class", position);
  function.library = tokens.string();
  return function;
}

/// RENAME COLUMN has no type.
AlterTable::ChangeColumn change_column(TokenStream& tokens, bool typed) {
  ColumnDefinition old = field_name(tokens);
  if (!typed) tokens.expect("to");
  AlterTable::ChangeColumn change{std::move(old.name), completed(tokens, column_name(tokens), typed)};
  change.to.parents = std::move(old.parents);
  if (tokens.accept("first")) change.after = "";
  if (tokens.accept("after")) change.after = tokens.any_name();
  return change;
}

}  // namespace

Properties properties(TokenStream& tokens) {
  Properties result;
  const auto entries = tokens.bracketed_list([&] {
    std::string key = tokens.string();
    tokens.expect("=");
    return std::pair(std::move(key), tokens.string());
  });
  for (const auto& [key, value] : entries) result[key] = value;
  return result;
}

bool format_clause(TokenStream& tokens, FileFormat& format) {
  if (tokens.accept("row format serde")) {
    format.serde = tokens.string();
  } else if (tokens.accept("row format delimited")) {
    format.delimited = true;
    delimiters(tokens, format.serde_properties);
  } else if (tokens.accept("stored as inputformat")) {
    format.stored_as = tokens.string();
    tokens.expect("outputformat");
    tokens.string();
  } else if (tokens.accept("stored as")) {
    format.stored_as = tokens.name();
  } else if (tokens.accept("with serdeproperties")) {
    for (const auto& [key, value] : properties(tokens)) format.serde_properties[key] = value;
  } else {
    return false;
  }
  return true;
}

std::optional<FileFormat> format_change(TokenStream& tokens) {
  FileFormat format;
  if (tokens.accept("set serde")) {
    format.serde = tokens.string();
    if (tokens.accept("with serdeproperties")) format.serde_properties = properties(tokens);
  } else if (tokens.accept("set fileformat inputformat")) {
    format.stored_as = tokens.string();
    tokens.expect("outputformat");
    tokens.string();
    if (tokens.accept("serde")) format.serde = tokens.string();
  } else if (tokens.accept("set fileformat")) {
    format.stored_as = tokens.name();
  } else {
    return std::nullopt;
  }
  return format;
}

Error needs_java(std::string_view what, Position position) {
  return {ErrorCode::Unsupported, fmt::format("Dipper runs no Java and no scripts, so it cannot use {}", what),
          Hint{"write the function in SQL with CREATE MACRO, or natively with CREATE FUNCTION f AS 'symbol' USING FILE "
               "'library.so'"},
          position};
}

Statement create(TokenStream& tokens) {
  if (tokens.accept_any({"database", "schema"})) return create_database(tokens);
  if (tokens.accept("pipe")) return create_pipe(tokens);
  if (tokens.accept("role")) return DefineRole{tokens.any_name()};
  if (tokens.accept("index")) return create_index(tokens);
  if (tokens.accept("view")) return create_view(tokens, false);
  if (tokens.accept("or replace view")) return create_view(tokens, true);
  const bool temporary = tokens.accept("temporary");
  if (tokens.accept("macro")) return create_macro(tokens, temporary);
  if (tokens.accept("function")) return create_function(tokens, temporary);
  return create_table(tokens, temporary);
}

Statement drop(TokenStream& tokens) {
  if (tokens.accept_any({"database", "schema"})) {
    DropDatabase database{.if_exists = tokens.accept("if exists")};
    database.name = database_name(tokens);
    database.cascade = !tokens.accept("restrict") && tokens.accept("cascade");
    return database;
  }
  if (tokens.accept("index")) return drop_index(tokens);
  if (tokens.accept("role")) return DefineRole{tokens.any_name(), /*drops=*/true};
  if (tokens.at_any({"table", "view"})) {
    DropTable table{.view = tokens.take().text == "view", .if_exists = tokens.accept("if exists")};
    table.table = table_name(tokens);
    table.purge = tokens.accept("purge");
    return table;
  }
  if (tokens.accept("pipe")) return DropPipe{tokens.accept("if exists"), table_name(tokens)};
  DropFunction function{.temporary = tokens.accept("temporary")};
  if (!tokens.accept_any({"macro", "function"})) tokens.fail("TABLE, VIEW, DATABASE, PIPE, MACRO or FUNCTION");
  function.if_exists = tokens.accept("if exists");
  function.name = function_name(tokens);
  return function;
}

Statement alter(TokenStream& tokens) {
  if (tokens.accept("pipe")) return alter_pipe(tokens);
  if (tokens.accept("index")) return alter_index(tokens);
  if (tokens.accept_any({"database", "schema"})) return alter_rights(tokens, {database_name(tokens)}).value();
  const bool view = tokens.accept("view");
  if (!view) tokens.expect("table");
  TableName table = table_name(tokens);
  if (view && tokens.accept("as")) {
    return CreateView{.view = std::move(table), .replace = true, .query = stored_query(tokens)};
  }

  refuse_other_iceberg_clauses(tokens);
  if (std::optional<Statement> statement = alter_rights(tokens, table)) return std::move(*statement);
  if (std::optional<Statement> statement = alter_partitions(tokens, table)) return std::move(*statement);
  if (tokens.accept("execute")) return execute_on_table(tokens, table);

  AlterTable result{std::move(table), AlterTable::Rename()};
  if (tokens.accept("set tblproperties")) {
    result.action = AlterTable::SetProperties{properties(tokens)};
  } else if (tokens.accept("set serdeproperties")) {
    result.action = AlterTable::SetProperties{properties(tokens), true};
  } else if (tokens.accept("unset tblproperties")) {
    const bool if_exists = tokens.accept("if exists");
    result.action = AlterTable::UnsetProperties{tokens.bracketed_list([&] { return tokens.string(); }), if_exists};
  } else if (tokens.accept("rename to")) {
    result.action = AlterTable::Rename{table_name(tokens)};
  } else if (tokens.accept_any({"add columns", "add column"})) {
    const auto field = [&] { return completed(tokens, field_name(tokens)); };
    result.action = AlterTable::AddColumns{tokens.at("(") ? tokens.bracketed_list(field) : tokens.list(field)};
  } else if (tokens.accept("drop column")) {
    const bool if_exists = tokens.accept("if exists");
    result.action = AlterTable::DropColumn{field_name(tokens), if_exists};
  } else if (tokens.accept("rename column")) {
    result.action = change_column(tokens, /*typed=*/false);
  } else if (tokens.accept("set partition spec")) {
    result.action = AlterTable::SetPartitionSpec{partition_transforms(tokens)};
  } else if (std::optional<FileFormat> format = format_change(tokens)) {
    result.action = AlterTable::SetFormat{std::move(*format)};
  } else if (tokens.accept("replace columns")) {
    result.action = AlterTable::AddColumns{columns(tokens), true};
  } else if (tokens.accept_any({"change column", "change"})) {
    result.action = change_column(tokens, /*typed=*/true);
  } else if (tokens.accept("set location")) {
    result.action = AlterTable::SetLocation{tokens.string()};
  } else {
    tokens.fail(
        "SET TBLPROPERTIES, UNSET TBLPROPERTIES, SET SERDEPROPERTIES, SET LOCATION, RENAME TO, ADD COLUMNS, REPLACE "
        "COLUMNS, CHANGE, RENAME COLUMN, DROP COLUMN, ALTER COLUMN, SET ROW FILTER, SET OWNER, SET FILEFORMAT, SET "
        "PARTITION SPEC, EXECUTE, COMPACT, CONCATENATE or a PARTITION clause");
  }
  // Partitions have no columns of their own, so these mean the same.
  tokens.accept_any({"cascade", "restrict"});
  return result;
}

}  // namespace dipper::hiveql::grammar
