#include "server/postgres/types.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "common/types/calendar.h"
#include "formats/bytes.h"
#include "formats/text/printing.h"
#include "formats/text/times.h"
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

/// PostgreSQL counts from 2000-01-01.
constexpr std::int64_t kEpochDays = 10957;
constexpr std::size_t kGroupDigits = 4;
constexpr std::uint16_t kNegative = 0x4000;

std::string clock_text(std::int64_t micros) {
  const std::int64_t seconds = micros / calendar::kMicrosPerSecond;
  const std::string text = fmt::format("{:02}:{:02}:{:02}.{:06}", seconds / 3600, seconds / 60 % 60, seconds % 60,
                                       micros % calendar::kMicrosPerSecond);
  return std::string(trim_end(trim_end(text, "0"), "."));
}

std::string time_text(Kind kind, std::int64_t value, const formats::TimeZone& zone) {
  std::int64_t local = kind == Kind::Date ? value * kMicrosPerDay : value;
  if (kind == Kind::Instant) local = zone.to_local(value);
  const calendar::Date date = calendar::Date::of(calendar::day_of(local));
  std::string text = fmt::format("{:04}-{:02}-{:02}", date.year > 0 ? date.year : 1 - date.year, date.month, date.day);
  if (kind != Kind::Date) text += " " + clock_text(calendar::floor_mod(local, kMicrosPerDay));
  if (kind == Kind::Instant) {
    text += (local < value ? "-" : "+") + clock_text(std::abs(local - value));
    for (int part = 0; part < 2 && text.ends_with(":00"); ++part) text.resize(text.size() - 3);
  }
  return date.year > 0 ? text : text + " BC";
}

std::string real_text(double number, bool is_float) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  return is_float ? fmt::to_string(static_cast<float>(number)) : fmt::to_string(number);
}

/// Digits in groups of four, counted from the point.
std::string numeric_bytes(const Decimal& number) {
  const auto padding = [](std::size_t size) {
    return std::string((kGroupDigits - (size % kGroupDigits)) % kGroupDigits, '0');
  };
  std::string digits = number.to_string();
  std::erase_if(digits, [](char c) { return !is_digit(c); });
  digits = padding(digits.size() - number.scale) + digits + padding(number.scale);
  std::int64_t weight = static_cast<std::int64_t>((digits.size() - number.scale) / kGroupDigits) - 1;
  for (; digits.starts_with("0000"); --weight) digits.erase(0, kGroupDigits);
  while (digits.ends_with("0000")) digits.resize(digits.size() - kGroupDigits);
  std::string bytes = int16(static_cast<std::int64_t>(digits.size() / kGroupDigits)) +
                      int16(digits.empty() ? 0 : weight) + int16(number.unscaled < 0 ? kNegative : 0) +
                      int16(number.scale);
  for (std::size_t at = 0; at < digits.size(); at += kGroupDigits) {
    bytes += int16(parse_number<int>(digits.substr(at, kGroupDigits)).value_or(0));
  }
  return bytes;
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

void append_text(std::string& out, const formats::ColumnReader& column, std::size_t row,
                 const formats::TimeZone& zone) {
  const Type& type = column.type();
  if (type.kind == Kind::Boolean) {
    out += column.integer(row) != 0 ? 't' : 'f';
  } else if (type.is_floating()) {
    out += real_text(column.real(row), type.kind == Kind::Float);
  } else if (type.kind == Kind::Binary) {
    out += "\\x" + to_hex(column.text(row));
  } else if (type.is_time()) {
    out += time_text(type.kind, column.value(row).integer(), zone);
  } else if (type.kind == Kind::YearMonthInterval) {
    const std::int64_t months = column.value(row).integer();
    out += fmt::format("{} years {} mons", months / 12, months % 12);
  } else if (type.kind == Kind::DayTimeInterval) {
    const std::int64_t micros = column.value(row).integer();
    out += fmt::format("{} days {}{}", micros / kMicrosPerDay, micros < 0 ? "-" : "",
                       clock_text(std::abs(micros % kMicrosPerDay)));
  } else {
    type.is_nested() ? formats::print_json(out, column, row, zone) : formats::print_value(out, column, row, zone);
  }
}

void append_binary(std::string& out, const formats::ColumnReader& column, std::size_t row,
                   const formats::TimeZone& zone) {
  const Type& type = column.type();
  if (type.is_integer() || type.kind == Kind::Boolean) {
    out += big_endian(column.integer(row), pg_type(type).size);
  } else if (type.kind == Kind::Float) {
    out += int32(std::bit_cast<std::int32_t>(static_cast<float>(column.real(row))));
  } else if (type.kind == Kind::Double) {
    out += big_endian(std::bit_cast<std::int64_t>(column.real(row)), 8);
  } else if (type.kind == Kind::Decimal) {
    out += numeric_bytes(column.decimal(row));
  } else if (type.is_time()) {
    out += big_endian(column.value(row).integer() - (kEpochDays * (type.kind == Kind::Date ? 1 : kMicrosPerDay)),
                      pg_type(type).size);
  } else if (type.is_interval()) {
    const std::int64_t amount = column.value(row).integer();
    const std::int64_t micros = type.kind == Kind::DayTimeInterval ? amount : 0;
    out += big_endian(micros % kMicrosPerDay, 8) + int32(micros / kMicrosPerDay) + int32(amount - micros);
  } else if (type.kind == Kind::Binary) {
    out += column.text(row);
  } else {
    append_text(out, column, row, zone);
  }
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
