// GRANT, REVOKE, roles, owners, masks and row filters.
#include "common/strings/text.h"
#include "hiveql/grammar.h"

namespace dipper::hiveql::grammar {
namespace {

bool at_principal(TokenStream& tokens) { return tokens.at_any({"user", "group", "role"}); }

/// Only a role's name ignores letter case.
std::string principal(TokenStream& tokens) {
  if (!at_principal(tokens)) tokens.fail("USER, GROUP or ROLE");
  const std::string kind = upper(tokens.take().text);
  const std::string name = tokens.at(Token::Kind::String) ? tokens.string() : tokens.spelled_name();
  return kind + " " + (kind == "ROLE" ? lower(name) : name);
}

std::vector<std::string> principals(TokenStream& tokens) {
  return tokens.list([&] { return principal(tokens); });
}

TableName granted_object(TokenStream& tokens) {
  const Position position = tokens.position();
  if (tokens.accept_any({"database", "schema"})) return {database_name(tokens), "", position};
  if (tokens.at_any({"uri", "server"}) && tokens.at(Token::Kind::String, 1)) {
    tokens.fail("a table or DATABASE", Hint{"only the admin role may name a location"});
  }
  tokens.accept("table");
  return table_name(tokens);
}

bool at_privilege(TokenStream& tokens) {
  return tokens.at_any({"select", "insert", "update", "delete", "create", "all"});
}

GrantPrivileges::Privilege privilege(TokenStream& tokens) {
  if (!at_privilege(tokens)) tokens.fail("SELECT, INSERT, UPDATE, DELETE, CREATE or ALL");
  GrantPrivileges::Privilege result{upper(tokens.take().text)};
  if (result.name == "ALL") tokens.accept("privileges");
  if (result.name == "SELECT" && tokens.at("(")) {
    result.columns = tokens.bracketed_list([&] { return tokens.any_name(); });
  }
  return result;
}

}  // namespace

Statement grant(TokenStream& tokens, bool revokes) {
  const bool for_option = revokes && tokens.accept_any({"grant option for", "admin option for"});
  const auto finish = [&](auto statement, std::string_view option) {
    tokens.expect(revokes ? "from" : "to");
    statement.principals = principals(tokens);
    statement.with_option = revokes ? for_option : tokens.accept(option);
    return statement;
  };
  if (!at_privilege(tokens) && !tokens.at("on", 1)) {
    tokens.accept("role");
    return finish(GrantRoles{.revokes = revokes, .roles = tokens.list([&] { return tokens.name(); })},
                  "with admin option");
  }
  GrantPrivileges result{.revokes = revokes, .privileges = tokens.list([&] { return privilege(tokens); })};
  tokens.expect("on");
  result.object = granted_object(tokens);
  return finish(std::move(result), "with grant option");
}

std::optional<Statement> show_rights(TokenStream& tokens) {
  using Which = ShowRoles::Which;
  if (tokens.accept("roles")) return ShowRoles{Which::All};
  if (tokens.accept("current roles")) return ShowRoles{Which::Current};
  if (tokens.accept("role grant")) return ShowRoles{Which::OfPrincipal, principal(tokens)};
  if (tokens.accept("principals")) return ShowRoles{Which::Members, tokens.name()};
  if (!tokens.accept_any({"grant", "grants"})) return std::nullopt;
  ShowGrants result{at_principal(tokens) ? principal(tokens) : ""};
  if (tokens.accept("on") && !tokens.accept("all")) result.object = granted_object(tokens);
  return result;
}

std::optional<Statement> alter_rights(TokenStream& tokens, const TableName& object) {
  if (tokens.accept("set owner")) return SetOwner{object, principal(tokens)};
  if (object.name.empty()) tokens.fail("SET OWNER");
  SetMask result{object};
  if (tokens.accept_any({"alter column", "alter"})) {
    result.column = tokens.any_name();
    if (tokens.accept("drop mask")) return result;
    if (!tokens.accept("set mask")) tokens.fail("SET MASK or DROP MASK");
  } else if (tokens.accept("drop row filter")) {
    return result;
  } else if (!tokens.accept("set row filter")) {
    return std::nullopt;
  }
  result.expression = Box(stored_expression(tokens));
  if (tokens.accept("except")) result.except = principals(tokens);
  return result;
}

}  // namespace dipper::hiveql::grammar
