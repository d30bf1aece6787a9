#include "server/postgres/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "common/strings/text.h"
#include "server/postgres/catalog_tables.h"
#include "server/postgres/types.h"

namespace dipper::server::postgres {
namespace {

using engine::sandbox::TableRows;
using hiveql::Token;
using Tokens = std::span<const Token>;

bool is_at(Tokens tokens, std::size_t at, std::string_view text) {
  return at < tokens.size() && tokens[at].kind != Token::Kind::String && tokens[at].text == text;
}

bool is_keyword_at(Tokens tokens, std::size_t at, std::string_view word) {
  return is_at(tokens, at, word) && tokens[at].kind == Token::Kind::Word;
}

bool names_catalog(Tokens tokens, std::size_t at) {
  if (is_at(tokens, at, "pg_catalog") || is_at(tokens, at, "information_schema")) return is_at(tokens, at + 1, ".");
  const std::string& name = tokens[at].text;
  if (tokens.size() == 2 && is_at(tokens, 0, "select")) {
    return name == "current_catalog" || name == "current_schema" || name == "session_user";
  }
  if (tokens[at].kind != Token::Kind::Word || !(name.starts_with("pg_") || name == "current_setting") ||
      !is_in_catalog(name)) {
    return false;
  }
  return is_at(tokens, at + 1, "(") || is_at(tokens, at - 1, "from") || is_at(tokens, at - 1, "join");
}

/// The catalog's names stand in DuckDB's main schema, so they lose their own. Collations go too.
std::vector<Token> without_schemas(Tokens tokens) {
  std::vector<Token> kept;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (is_keyword_at(tokens, at, "collate")) {
      at += is_at(tokens, at + 2, ".") ? 3 : 1;
    } else if (is_at(tokens, at, "pg_catalog") && is_at(tokens, at + 1, ".")) {
      ++at;
    } else if (is_at(tokens, at, "information_schema") && is_at(tokens, at + 1, ".") && at + 2 < tokens.size()) {
      kept.emplace_back(tokens[at += 2]).text.insert(0, "information_");
      kept.back().kind = Token::Kind::Word;
    } else {
      kept.push_back(tokens[at]);
    }
  }
  return kept;
}

std::string duckdb_text(std::string_view source, Tokens tokens) {
  std::string text;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    // The symbols of one operator must stay together.
    const bool touches = at > 0 && token.kind == Token::Kind::Symbol && tokens[at - 1].end == token.position.offset;
    if (!touches) text += ' ';
    if (token.kind == Token::Kind::String && is_at(tokens, at + 1, "::") && is_at(tokens, at + 2, "regclass")) {
      text += fmt::format("to_regclass({})", in_quotes(token.text, '\''));
      at += 2;
    } else if (is_at(tokens, at, "=") && is_keyword_at(tokens, at + 1, "any") &&
               !is_keyword_at(tokens, at + 3, "select")) {
      text += "IN coalesce";  // DuckDB's ANY cannot take an outer query's list.
      ++at;
    } else if (token.kind == Token::Kind::String) {
      text += in_quotes(token.text, '\'');
    } else if (token.kind == Token::Kind::Word) {
      text += token.text;
    } else {
      text += source.substr(token.position.offset, token.end - token.position.offset);
    }
  }
  return text;
}

/// Clients keep them from one query to the next. Those below 16384 are PostgreSQL's own.
std::string oid_of(const std::string& name) {
  return std::to_string(16384 + (std::hash<std::string>()(name) % (INT32_MAX - 16384)));
}

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace

std::optional<CatalogQuery> CatalogQuery::recognise(std::string_view text, const std::vector<Token>& tokens,
                                                    const std::vector<hiveql::Parameter>& values) {
  bool is_ours = false;
  for (std::size_t at = 1; at < tokens.size() && !is_ours; ++at) is_ours = names_catalog(tokens, at);
  if (!is_ours || tokens.back().kind == Token::Kind::End) return std::nullopt;
  CatalogQuery query;
  query.select_ = duckdb_text(text, without_schemas(tokens));
  for (const hiveql::Parameter& value : values) {
    query.constants_.push_back(query.values_.emplace_back(value.text).value_or(""));
  }
  for (const Token& token : tokens) {
    if (token.kind == Token::Kind::String || token.kind == Token::Kind::Number) query.constants_.push_back(token.text);
  }
  for (std::string& constant : query.constants_) std::erase(constant, '\\');
  return query;
}

execution::Result CatalogQuery::answer(session::Browser& browser, const Properties& parameters) const {
  const CatalogSetup setup = catalog_setup(select_);
  TableRows databases{"databases"};
  TableRows relations{"relations"};
  TableRows attributes{"attributes"};
  std::vector<session::Browser::Table> tables;
  for (const std::string& database : browser.databases()) {
    databases.rows.push_back({oid_of(database), database});
    if (setup.needs_tables) std::ranges::move(browser.tables(database), std::back_inserter(tables));
  }
  const bool samples_all =
      std::ranges::count_if(tables, &session::Browser::Table::is_sampled) <= session::Browser::kMaxSampled;
  for (const session::Browser::Table& table : tables) {
    const std::string oid = oid_of(table.database + "." + table.name);
    relations.rows.push_back({oid, oid_of(table.database), table.name, table.is_view ? "v" : "r",
                              unless_empty(table.comment), unless_empty(table.query)});
    const bool is_named =
        std::ranges::any_of(constants_, [&](const std::string& text) { return text == table.name || text == oid; });
    if (!setup.needs_columns || (table.is_sampled && !samples_all && !is_named)) continue;
    int number = 0;
    for (const auto& [name, type, comment] : browser.columns(table)) {
      attributes.rows.push_back({oid, std::to_string(++number), name, std::to_string(pg_type(type).oid),
                                 std::to_string(type_modifier(type)), unless_empty(comment)});
    }
  }
  TableRows types{"types"};
  for (const PgType& type : pg_types()) {
    types.rows.push_back(
        {std::to_string(type.oid), std::string(type.name), std::string(type.sql_name), std::to_string(type.size)});
  }
  TableRows settings{"parameters", {{"session_authorization", browser.user().name}}};
  for (const auto& [name, value] : parameters) settings.rows.push_back({name, value});

  engine::sandbox::Answer found = engine::sandbox::query(
      setup.script, {databases, relations, attributes, types, settings}, select_, values_, browser.cancellation());
  return execution::values_result(found.columns, std::move(found.rows));
}

}  // namespace dipper::server::postgres
