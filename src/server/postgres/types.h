#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/types/type.h"
#include "hiveql/reading.h"

/// Maps Hive's values to PostgreSQL's. A nested value becomes `json`.
namespace dipper::server::postgres {

/// The binary forms count from 2000-01-01.
inline constexpr std::int64_t kEpochDays = 10957;
/// The sign of a negative `numeric`.
inline constexpr std::uint16_t kNegative = 0x4000;

struct PgType {
  std::int32_t oid;
  std::string_view name;
  std::string_view sql_name;
  /// The size in bytes, or -1 if the size varies.
  std::int16_t size;
  /// The Hive type that a parameter of this type becomes.
  Kind kind;
};

std::span<const PgType> pg_types();
const PgType& pg_type(const Type& type);
/// A length, or a precision and scale, or -1.
std::int32_t type_modifier(const Type& type);

/// A parameter that has no value yet. An oid of 0 leaves the type open, and the parameter is then a STRING.
hiveql::Parameter open_parameter(std::int32_t oid);
/// Throws InvalidArgument or Unsupported.
hiveql::Parameter read_parameter(std::int32_t oid, std::optional<std::string_view> bytes, bool is_binary);
/// Recognises a date or time from pgJDBC, which leaves the type open and appends a zone to the value.
void type_jdbc_time(hiveql::Parameter& parameter);

}  // namespace dipper::server::postgres
