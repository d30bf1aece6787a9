#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/types/type.h"

namespace dipper::hiveql {

enum class Quoting : std::uint8_t {
  Hive,
  /// As PostgreSQL's drivers write: double quotes mark a name, a quote is doubled, and only `E'...'` has escapes.
  Standard,
  /// The same with `standard_conforming_strings` off, so that every string has escapes.
  Escaping,
};

/// The value of a `?` under Hive's quoting, and otherwise of `$1`, `$2` and so on. It enters the tree as a constant,
/// and is never read as SQL.
struct Parameter {
  /// One without parts.
  Type type = Kind::String;
  /// As a cast from STRING reads it, or the bytes of a BINARY. Empty for NULL.
  std::optional<std::string> text;
  /// False while a statement is only described.
  bool is_bound = true;
};

/// How a statement's text is meant.
struct Reading {
  Quoting quoting = Quoting::Hive;
  std::vector<Parameter> parameters;
};

}  // namespace dipper::hiveql
