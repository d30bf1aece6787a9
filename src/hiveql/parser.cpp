#include "hiveql/parser.h"

#include <ranges>

#include "common/strings/text.h"
#include "hiveql/grammar.h"
#include "hiveql/paths.h"
#include "hiveql/printer.h"
#include "settings/queries.h"

namespace dipper::hiveql {
namespace {

using namespace grammar;

std::optional<std::string> pattern(TokenStream& tokens) {
  return tokens.accept("like") || tokens.at(Token::Kind::String) ? std::optional(tokens.string()) : std::nullopt;
}

std::string in_database(TokenStream& tokens) { return tokens.accept_any({"in", "from"}) ? database_name(tokens) : ""; }

Statement show(TokenStream& tokens) {
  if (std::optional<Statement> statement = show_rights(tokens)) return std::move(*statement);
  if (tokens.accept_any({"databases", "schemas"})) return ShowNames{ShowNames::Of::Databases, "", pattern(tokens)};
  if (tokens.accept("functions")) return ShowNames{ShowNames::Of::Functions, "", pattern(tokens)};
  if (tokens.accept("topics")) return ShowNames{ShowNames::Of::Topics, "", pattern(tokens)};
  if (tokens.accept("tables")) return ShowNames{ShowNames::Of::Tables, in_database(tokens), pattern(tokens)};
  if (tokens.accept("views")) return ShowNames{ShowNames::Of::Views, in_database(tokens), pattern(tokens)};
  if (tokens.accept("pipes")) return ShowPipes{in_database(tokens), pattern(tokens)};
  if (tokens.accept("trash")) return ShowTrash{};
  if (tokens.accept("jobs")) return ShowJobs{};
  if (tokens.accept("log for job")) return ShowJobs{tokens.string()};
  if (tokens.accept("create pipe")) return ShowPipe{table_name(tokens)};
  if (tokens.accept_any({"indexes", "index", "formatted indexes", "formatted index"})) return show_indexes(tokens);
  if (tokens.accept("partitions")) return show_partitions(tokens);
  if (tokens.accept_any({"create table", "create view"})) {
    return ShowTable{ShowTable::Part::Definition, table_name(tokens)};
  }
  if (tokens.accept_any({"columns in", "columns from"})) {
    TableName table = table_name(tokens);
    if (table.database.empty()) table.database = in_database(tokens);
    return ShowTable{ShowTable::Part::Columns, std::move(table), pattern(tokens)};
  }
  if (!tokens.accept("tblproperties")) {
    tokens.fail(
        "TABLES, VIEWS, DATABASES, FUNCTIONS, PIPES, JOBS, GRANT, ROLES, INDEXES, PARTITIONS, COLUMNS IN, "
        "TBLPROPERTIES or CREATE TABLE");
  }
  ShowTable result{ShowTable::Part::TableProperties, table_name(tokens)};
  if (tokens.at("(")) result.only = tokens.bracketed([&] { return tokens.string(); });
  return result;
}

Statement describe(TokenStream& tokens) {
  if (tokens.accept("function")) {
    tokens.accept("extended");
    if (tokens.at_name()) return DescribeFunction{function_name(tokens)};
    if (tokens.at(Token::Kind::End)) tokens.fail("a function's name");
    return DescribeFunction{lower(tokens.take().text)};
  }
  if (tokens.accept_any({"database", "schema"})) {
    tokens.accept("extended");
    return DescribeDatabase{database_name(tokens)};
  }
  DescribeTable result;
  if (tokens.accept("extended")) result.detail = DescribeTable::Detail::Extended;
  if (tokens.accept("formatted")) result.detail = DescribeTable::Detail::Formatted;
  result.table = table_or_path(tokens);
  result.partition = partition_spec(tokens);
  if (tokens.at_name()) result.column = tokens.name();
  return result;
}

/// The rest of a command that is not SQL.
std::string_view raw_rest(TokenStream& tokens) { return trim(trim_end(trim(tokens.take_raw_rest()), ";")); }

Statement set(TokenStream& tokens) {
  const Position position = tokens.take().position;
  const std::string_view rest = raw_rest(tokens);
  const std::size_t equals = rest.find('=');
  const std::size_t space = rest.find_first_of(kWhitespace);
  if (equals == std::string_view::npos && space < rest.size() && equals_ignoring_case(rest.substr(0, space), "role")) {
    return SetRole{lower(trim(trim(rest.substr(space)), "`\"'"))};
  }
  if (space < rest.size() && equals_ignoring_case(rest.substr(0, space), "time")) {
    const std::string_view zone = trim(rest.substr(space));
    if (equals_ignoring_case(zone.substr(0, 4), "zone") && zone.size() > 4) {
      return Set{settings::kTimeZone.key, std::string(trim(trim(trim(zone.substr(4)), "="), " \"'"))};
    }
  }
  if (equals == std::string_view::npos && space < rest.size()) {
    throw Error(ErrorCode::Syntax, "SET needs a '=' between the name and the value", position);
  }
  if (equals == std::string_view::npos) return Set{rest == "-v" ? "" : std::string(rest)};
  if (equals == 0) throw Error(ErrorCode::Syntax, "SET needs a name before the '='", position);
  return Set{std::string(trim(rest.substr(0, equals))), std::string(trim(rest.substr(equals + 1)))};
}

Reset reset(TokenStream& tokens) {
  Reset result;
  for (const std::string_view key : split(raw_rest(tokens), ' ')) {
    if (!key.empty() && key != "-d") result.keys.emplace_back(key);
  }
  return result;
}

KillQuery kill_query(TokenStream& tokens) {
  KillQuery result;
  if (!tokens.at(Token::Kind::String)) tokens.fail("a job's id in quotes", Hint{"SHOW JOBS lists them"});
  while (tokens.at(Token::Kind::String)) result.ids.push_back(tokens.take().text);
  return result;
}

PurgeTrash purge(TokenStream& tokens) {
  if (tokens.accept("expired")) return {};
  if (!tokens.accept("table")) tokens.fail("TABLE or EXPIRED");
  return {table_name(tokens)};
}

Statement statement(TokenStream& tokens) {
  if (tokens.at("set")) return set(tokens);
  if (tokens.accept("reset")) return reset(tokens);
  if (tokens.accept("source")) return RunFile{std::string(trim(raw_rest(tokens), "'\""))};
  if (at_query(tokens) || tokens.at_any({"(", "insert", "update", "delete", "merge"})) return query_or_change(tokens);
  if (tokens.accept("create")) return create(tokens);
  if (tokens.accept("drop")) return drop(tokens);
  if (tokens.accept("alter")) return alter(tokens);
  if (tokens.at_any({"grant", "revoke"})) return grant(tokens, tokens.take().text == "revoke");
  if (tokens.accept("apply")) return apply_changes(tokens);
  if (tokens.accept("run pipe")) return RunPipe{table_name(tokens)};
  if (tokens.accept("kill query")) return kill_query(tokens);
  if (tokens.accept("load")) return load(tokens);
  if (tokens.accept("msck")) return msck(tokens);
  if (tokens.accept("optimize")) return optimize(tokens);
  if (tokens.accept("analyze")) return analyze(tokens);
  if (tokens.accept("show")) return show(tokens);
  if (tokens.accept_any({"describe", "desc"})) return describe(tokens);
  if (tokens.accept("use")) return Use{database_name(tokens)};
  if (tokens.accept_any({"truncate table", "truncate"})) {
    return TruncateTable{table_name(tokens), partition_spec(tokens), tokens.accept("purge")};
  }
  if (tokens.accept("undrop table")) return UndropTable{table_name(tokens)};
  if (tokens.accept("purge")) return purge(tokens);
  if (tokens.accept_any({"explain extended", "explain cbo", "explain"})) return Explain{query(tokens)};
  if (tokens.at_any({"add jar", "add jars"})) throw needs_java("ADD JAR", tokens.position());
  tokens.fail(
      "a statement",
      suggest(
          tokens.peek().text,
          {"SELECT", "CREATE", "DROP", "ALTER", "INSERT", "UPDATE", "DELETE", "MERGE", "SHOW", "DESCRIBE", "EXPLAIN"},
          "statements begin with a word such as SELECT, CREATE, DROP, ALTER, INSERT, MERGE, SHOW, DESCRIBE or SET"));
}

template <typename Rule>
auto parse_whole(std::string_view text, Rule rule, const Reading& reading = {}) {
  TokenStream tokens(text, reading);
  auto result = rule(tokens);
  tokens.accept(";");
  if (!tokens.at(Token::Kind::End)) tokens.fail("the end of the statement");
  tokens.check_parameters();
  return result;
}

template <typename Rule>
auto stored(TokenStream& tokens, Rule rule) {
  const Position position = tokens.position();
  auto tree = rule(tokens);
  try {
    parse_whole(print(tree), rule);
  } catch (const Error& error) {
    throw error.within("as it would be stored").at(position);
  }
  return tree;
}

}  // namespace

Query grammar::stored_query(TokenStream& tokens) { return stored(tokens, query); }
Expr grammar::stored_expression(TokenStream& tokens) { return stored(tokens, expression); }

Statement parse_statement(std::string_view text, const Reading& reading) {
  return parse_whole(text, statement, reading);
}
Query parse_query(std::string_view text) { return parse_whole(text, grammar::query); }
PipeBody parse_pipe_body(std::string_view text) { return parse_whole(text, pipe_body); }
Expr parse_expression(std::string_view text) { return parse_whole(text, grammar::expression); }

std::string replace_paths(std::string text, const std::function<std::string(const std::string&)>& replacement) {
  const std::vector<TokenStream::Path> paths = parse_whole(text, [](TokenStream& tokens) {
    statement(tokens);
    return tokens.paths;
  });
  for (const TokenStream::Path& path : paths | std::views::reverse) {
    text.replace(path.begin, path.end - path.begin, quote_string(replacement(path.text)));
  }
  return text;
}

Type parse_type(std::string_view text, FieldNames names) {
  return parse_whole(text, [&](TokenStream& tokens) { return type(tokens, names); });
}

}  // namespace dipper::hiveql
