#include "tables/policy/field_ids.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "hiveql/lexer.h"
#include "hiveql/printer.h"
#include "tables/iceberg/operations.h"

namespace dipper::tables {
namespace {

using hiveql::Token;

/// The key under which a mask records its own column, whose name may be newer than those in its expression.
constexpr const char* kOwnColumn = "";

void gather_ids(const std::vector<iceberg::NestedField>& fields, const std::string& prefix, FieldIds& ids) {
  for (const iceberg::NestedField& field : fields) {
    ids.emplace(prefix + lower(field.name), field.id);
    gather_ids(field.type.fields, prefix + lower(field.name) + ".", ids);
  }
}

FieldIds ids_in(const iceberg::Schema& schema) {
  FieldIds ids;
  gather_ids(schema.fields, "", ids);
  return ids;
}

std::string name_with_id(const FieldIds& ids, std::int32_t id, const std::string& otherwise) {
  const auto found = std::ranges::find(ids, id, &FieldIds::value_type::second);
  return found != ids.end() ? found->first : otherwise;
}

std::string last_part(const std::string& name) { return name.substr(name.rfind('.') + 1); }

std::vector<Token> tokens_in(std::string_view text) {
  hiveql::Lexer lexer(text);
  std::vector<Token> tokens{lexer.next()};
  while (tokens.back().kind != Token::Kind::End) tokens.push_back(lexer.next());
  return tokens;
}

bool is_token(const Token& token, Token::Kind kind, std::string_view text) {
  return token.kind == kind && token.text == text;
}

/// The expression was printed by Dipper, so each column's name is in backticks.
std::string rewritten(const security::Rule& rule, const std::string& table, const FieldIds& ids) {
  std::map<std::string, std::string> columns;
  std::set<std::string> fields;
  for (const auto& [name, id] : rule.field_ids) {
    const std::string now = name_with_id(ids, id, name);
    if (name == kOwnColumn || now == name) continue;
    const bool is_nested =
        name.find('.') != std::string::npos && rule.field_ids.contains(name.substr(0, name.rfind('.')));
    if (!is_nested) columns.emplace(name, now);
    if (is_nested && last_part(now) != last_part(name)) fields.insert(last_part(name));
  }
  if (columns.empty() && fields.empty()) return rule.expression;

  const std::vector<Token> tokens = tokens_in(rule.expression);
  const auto is_symbol = [&](std::size_t index, std::string_view text) {
    return index < tokens.size() && is_token(tokens[index], Token::Kind::Symbol, text);
  };
  std::string text;
  std::size_t copied = 0;
  // For each open bracket, whether it holds a query, in which a name may be another table's column.
  std::vector<bool> in_query{false};
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const Token& token = tokens[index];
    if (is_symbol(index, "(")) in_query.push_back(in_query.back());
    if (is_symbol(index, ")") && in_query.size() > 1) in_query.pop_back();
    if (is_token(token, Token::Kind::Word, "select") || is_token(token, Token::Kind::Word, "with")) {
      in_query.back() = true;
    }
    if (token.kind != Token::Kind::QuotedName || is_symbol(index + 1, "(") || is_symbol(index + 1, ":")) continue;
    const bool is_member = index > 1 && is_symbol(index - 1, ".") && tokens[index - 2].text != table;
    const bool is_column = !is_member && columns.contains(token.text);
    if ((is_member && fields.contains(token.text)) || (is_column && in_query.back())) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("a mask or the row filter of `{}` cannot follow `{}` to its new name", table, token.text),
                  Hint{"drop it, and set it again with the new name"});
    }
    if (!is_column) continue;
    text += rule.expression.substr(copied, token.position.offset - copied) + hiveql::quote_name(columns.at(token.text));
    copied = token.end;
  }
  return text + rule.expression.substr(copied);
}

std::string current_column(const std::string& column, const FieldIds& recorded, const FieldIds& ids) {
  return column.empty() ? column : name_with_id(ids, field_id_of(recorded, kOwnColumn), column);
}

bool has_rules_on_columns(const CatalogScope& scope, const catalog::Table& table) {
  return !scope.catalog.masks().list(table.id).empty() ||
         std::ranges::any_of(scope.catalog.grants().on(catalog::table_object(table.id)),
                             [](const catalog::Grant& grant) { return grant.field_id != 0; });
}

void follow_in_masks(catalog::MaskStore& store, const catalog::Table& table, const FieldIds& ids) {
  std::vector<catalog::Mask> moved;
  for (catalog::Mask& mask : store.list(table.id)) {
    const std::string column = current_column(mask.column, mask.field_ids, ids);
    const bool has_moved = column != mask.column;
    if (has_moved) store.remove(table.id, std::exchange(mask.column, column));
    try {
      mask.expression = rewritten(security::rule_of(mask), table.name, ids);
      record_field_ids(mask, ids);
    } catch (const Error&) {
      // It keeps its old names, and so goes on refusing those whom it covers.
      if (!has_moved) continue;
    }
    has_moved ? moved.push_back(std::move(mask)) : store.put(mask);
  }
  for (const catalog::Mask& mask : moved) store.put(mask);
}

void follow_in_grants(catalog::GrantStore& store, const catalog::Table& table, const FieldIds& ids) {
  std::vector<catalog::Grant> moved;
  for (catalog::Grant& grant : store.on(catalog::table_object(table.id))) {
    const std::string column = name_with_id(ids, grant.field_id, "");
    if (grant.field_id == 0 || column == grant.column) continue;
    store.remove(grant);
    grant.column = column;
    if (!column.empty()) moved.push_back(std::move(grant));
  }
  for (const catalog::Grant& grant : moved) store.put(grant);
}

}  // namespace

FieldIds field_ids_of(const CatalogScope& scope, const catalog::Table& table) {
  return has(table, Capability::Snapshots) ? ids_in(metadata_of(scope, table)->schema()) : FieldIds();
}

std::int32_t field_id_of(const FieldIds& ids, const std::string& column) {
  const auto found = ids.find(column);
  return found != ids.end() ? found->second : 0;
}

void record_field_ids(catalog::Mask& mask, FieldIds ids) {
  if (const std::int32_t own = field_id_of(ids, mask.column); own != 0) ids[kOwnColumn] = own;
  mask.field_ids = std::move(ids);
}

security::Rule with_current_names(security::Rule rule, const std::string& table, const FieldIds& ids) {
  rule.expression = rewritten(rule, table, ids);
  rule.column = current_column(rule.column, rule.field_ids, ids);
  return rule;
}

void follow_renamed_columns(const CatalogScope& scope, const catalog::Table& table) {
  if (!has(table, Capability::Snapshots) || !has_rules_on_columns(scope, table)) return;
  const FieldIds ids = field_ids_of(scope, table);
  follow_in_masks(scope.catalog.masks(), table, ids);
  follow_in_grants(scope.catalog.grants(), table, ids);
}

void check_policies_survive(const CatalogScope& scope, const catalog::Table& table, const iceberg::Schema& before,
                            const iceberg::Schema& after) {
  const FieldIds old_ids = ids_in(before);
  for (const catalog::Mask& mask : scope.catalog.masks().list(table.id)) {
    security::Rule rule = with_current_names(security::rule_of(mask), table.name, old_ids);
    rule.field_ids = old_ids;
    rewritten(rule, table.name, ids_in(after));
    const std::vector<Token> tokens = tokens_in(rule.expression);
    for (const iceberg::NestedField& column : before.fields) {
      const std::string name = lower(column.name);
      const auto names_it = [&](const Token& token) { return is_token(token, Token::Kind::QuotedName, name); };
      if (after.find(column.id) != nullptr || (rule.column != name && std::ranges::none_of(tokens, names_it))) continue;
      throw Error(
          ErrorCode::InvalidArgument,
          fmt::format("`{}` cannot be dropped, because a mask or the row filter of `{}` needs it", name, table.name),
          Hint{"drop that first; the table's earlier snapshots will still hold the column's values"});
    }
  }
}

}  // namespace dipper::tables
