#pragma once

#include <string>
#include <string_view>

#include "hiveql/query.h"

/// Prints HiveQL that parses back to the same tree. The catalog stores views, macros and types this way.
/// Operators may become calls, so the text of a tree that is near the parser's limits can pass them.
namespace dipper::hiveql {

std::string print(const Query& query);
std::string print(const Expr& expr);
std::string print(const TableName& table);
std::string print(const Type& type);

/// In backticks.
std::string quote_name(std::string_view name);
/// In single quotes.
std::string quote_string(std::string_view text);

}  // namespace dipper::hiveql
