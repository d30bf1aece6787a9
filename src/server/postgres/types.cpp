#include "server/postgres/types.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "common/types/calendar.h"
#include "formats/bytes.h"
#include "formats/text/times.h"
#include "server/postgres/rows.h"
#include "server/postgres/wire.h"

namespace dipper::server::postgres {
namespace {

using calendar::kMicrosPerDay;

/// The first of a kind is the one that its columns have.
constexpr auto kTypes = std::to_array<PgType>({
    {25, "text", "text", -1, Kind::String},
    {114, "json", "json", -1, Kind::String},
    {16, "bool", "boolean", 1, Kind::Boolean},
    {21, "int2", "smallint", 2, Kind::SmallInt},
    {23, "int4", "integer", 4, Kind::Int},
    {20, "int8", "bigint", 8, Kind::BigInt},
    {1700, "numeric", "numeric", -1, Kind::Decimal},
    {700, "float4", "real", 4, Kind::Float},
    {701, "float8", "double precision", 8, Kind::Double},
    {1043, "varchar", "character varying", -1, Kind::Varchar},
    {1042, "bpchar", "character", -1, Kind::Char},
    {17, "bytea", "bytea", -1, Kind::Binary},
    {1082, "date", "date", 4, Kind::Date},
    {1114, "timestamp", "timestamp without time zone", 8, Kind::Timestamp},
    {1184, "timestamptz", "timestamp with time zone", 8, Kind::Instant},
    {1186, "interval", "interval", 16, Kind::DayTimeInterval},
    {26, "oid", "oid", 4, Kind::BigInt},
    {19, "name", "name", 64, Kind::String},
    {705, "unknown", "unknown", -2, Kind::String},
});

std::string real_text(double number, bool is_float) {
  formats::Printout text;
  print_real(text, number, is_float);
  return std::string(text.view());
}

std::string numeric_text(std::string_view bytes) {
  Message message(0, std::string(bytes));
  const int groups = message.uint16();
  const int weight = static_cast<std::int16_t>(message.uint16());
  const std::uint16_t sign = message.uint16();
  message.uint16();
  if (sign != 0 && sign != kNegative) return "NaN";
  std::string text = sign == 0 ? "0" : "-0";
  for (int group = 0; group < groups; ++group) text += fmt::format("{:04}", message.uint16());
  return fmt::format("{}e{}", text, 4 * (weight + 1 - groups));
}

Error bad_parameter(const PgType& type, std::string_view bytes) {
  return {ErrorCode::InvalidArgument, fmt::format("the parameter {} is not a valid {}", excerpt(bytes), type.sql_name)};
}

/// The text that the client could have sent in their place.
std::string text_of_binary(const PgType& type, std::string_view bytes) {
  if (type.kind == Kind::Decimal) return numeric_text(bytes);
  if (Type(type.kind).is_text() || type.kind == Kind::Binary) return std::string(bytes);
  if (std::ssize(bytes) != type.size) throw bad_parameter(type, bytes);
  if (Type(type.kind).is_floating()) return real_text(formats::big_endian_real(bytes), type.kind == Kind::Float);
  const auto number = static_cast<std::int64_t>(formats::signed_number(bytes));
  if (!Type(type.kind).is_time()) return std::to_string(number);
  const std::int64_t micros =
      calendar::checked_micros(number, type.kind == Kind::Date ? kMicrosPerDay : 1) + (kEpochDays * kMicrosPerDay);
  return formats::timestamp_text(micros) + (type.kind == Kind::Instant ? "Z" : "");
}

std::optional<std::string> bytea_of(std::string_view text) {
  if (text.starts_with("\\x")) return from_hex(text.substr(2));
  return text.find('\\') == std::string_view::npos ? std::optional<std::string>(text) : std::nullopt;
}

/// In the spelling that Hive's cast reads, which would make NULL of a mistake. It also fixes a DECIMAL's type.
std::optional<std::string> checked_text(Type& type, const std::string& text) {
  const auto if_valid = [&](bool is_valid) { return is_valid ? std::optional(text) : std::nullopt; };
  switch (type.kind) {
    case Kind::Boolean: {
      const auto is_among = [&](std::string_view words) {
        return std::ranges::count(split(words, ' '), lower(text)) > 0;
      };
      if (is_among("t true y yes on 1")) return "true";
      return is_among("f false n no off 0") ? std::optional<std::string>("false") : std::nullopt;
    }
    case Kind::Int:
      return if_valid(parse_number<std::int32_t>(text).has_value());
    case Kind::BigInt:
      return if_valid(parse_number<std::int64_t>(text).has_value());
    case Kind::Float:
    case Kind::Double: {
      const std::optional<double> number = parse_number<double>(text);
      return number ? std::optional(real_text(*number, false)) : std::nullopt;
    }
    case Kind::Decimal: {
      const std::optional<Decimal> number = Decimal::parse(text);
      if (number) type = Type::decimal(number->trimmed().precision(), number->trimmed().scale);
      return number ? std::optional(number->trimmed().to_string()) : std::nullopt;
    }
    case Kind::Timestamp: {
      const std::optional<formats::WrittenTime> time = formats::parse_time(text);
      return time ? std::optional(formats::timestamp_text(time->local)) : std::nullopt;
    }
    default:
      return if_valid(type.is_time() ? !text.ends_with("BC") : utf8::repair(text) == text);
  }
}

const PgType& parameter_type(std::int32_t oid) {
  const auto* found = oid == 0 ? kTypes.begin() : std::ranges::find(kTypes, oid, &PgType::oid);
  if (found != kTypes.end() && !Type(found->kind).is_interval()) return *found;
  throw Error(ErrorCode::Unsupported, fmt::format("a parameter cannot be of the type with oid {}", oid),
              Hint{"pass text, and cast it"});
}

}  // namespace

std::span<const PgType> pg_types() { return kTypes; }

const PgType& pg_type(const Type& type) {
  if (type.is_nested()) return kTypes[1];
  if (type.is_void()) return kTypes[0];
  Kind kind = type.kind == Kind::TinyInt ? Kind::SmallInt : type.kind;
  if (type.is_interval()) kind = Kind::DayTimeInterval;
  return *std::ranges::find(kTypes, kind, &PgType::kind);
}

std::int32_t type_modifier(const Type& type) {
  if (type.kind == Kind::Decimal) return ((type.precision << 16) | type.scale) + 4;
  return type.kind == Kind::Varchar || type.kind == Kind::Char ? type.precision + 4 : -1;
}

hiveql::Parameter open_parameter(std::int32_t oid) {
  Type type = parameter_type(oid).kind;
  if (type.is_text()) type = Kind::String;
  // A driver picks the narrowest type for a number, in which arithmetic would overflow.
  if (type.kind == Kind::SmallInt) type = Kind::Int;
  if (type.kind == Kind::Decimal) type = Type::decimal(kMaxPrecision, 18);
  return {type, std::nullopt, /*is_bound=*/false};
}

hiveql::Parameter read_parameter(std::int32_t oid, std::optional<std::string_view> bytes, bool is_binary) {
  hiveql::Parameter parameter = open_parameter(oid);
  parameter.is_bound = true;
  if (!bytes) return parameter;
  const PgType& type = parameter_type(oid);
  const std::string text = is_binary ? text_of_binary(type, *bytes) : std::string(*bytes);
  if (oid == 0 && is_binary && utf8::repair(text) != text) parameter.type = Kind::Binary;
  if (parameter.type.kind == Kind::Binary) {
    parameter.text = is_binary ? text : bytea_of(text);
  } else {
    parameter.text = checked_text(parameter.type, text);
  }
  return parameter.text ? parameter : throw bad_parameter(type, text);
}

void type_jdbc_time(hiveql::Parameter& parameter) {
  constexpr std::size_t kDateSize = 10;
  const std::string text = parameter.text.value_or("");
  const std::size_t zone = text.find_first_of("+-", kDateSize);
  const auto time = zone == std::string::npos ? std::nullopt : formats::parse_time(text.substr(0, zone));
  if (!time) return;
  const bool is_date = zone == kDateSize + 1;
  parameter = {is_date ? Kind::Date : Kind::Timestamp,
               is_date ? text.substr(0, kDateSize) : formats::timestamp_text(time->local)};
}

}  // namespace dipper::server::postgres
