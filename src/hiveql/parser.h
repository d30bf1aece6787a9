#pragma once

#include <string_view>

#include "hiveql/reading.h"
#include "hiveql/statement.h"

/// Each parser takes the whole text, and throws Syntax, Unsupported or LimitExceeded with a position in it.
namespace dipper::hiveql {

/// A final `;` is allowed.
Statement parse_statement(std::string_view text, const Reading& reading = {});
Query parse_query(std::string_view text);
PipeBody parse_pipe_body(std::string_view text);
Expr parse_expression(std::string_view text);

/// A definition keeps the letter case of a struct's fields, only so that DESCRIBE can show it.
enum class FieldNames : bool { Lower, AsWritten };
Type parse_type(std::string_view text, FieldNames names = FieldNames::Lower);

}  // namespace dipper::hiveql
