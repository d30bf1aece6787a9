#include "engine/typing/typed.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "common/strings/text.h"

namespace dipper::engine {
namespace {

std::string sql_bytes(std::string_view bytes) { return fmt::format("from_hex('{}')", to_hex(bytes)); }

std::string sql_value(const Value& value, const Type& type) {
  const auto cast = [&](const auto& text) { return fmt::format("CAST('{}' AS {})", text, sql_type(type)); };
  if (value.is_null()) return fmt::format("CAST(NULL AS {})", sql_type(type));
  if (type.is_text()) return sql_text(value.text());
  switch (type.kind) {
    case Kind::Boolean:
      return value.integer() != 0 ? "TRUE" : "FALSE";
    case Kind::Decimal:
      return cast(Decimal{value.unscaled(), type.scale}.to_string());
    case Kind::Float:
      return cast(static_cast<float>(value.real()));
    case Kind::Double:
      return cast(value.real());
    case Kind::Binary:
      return sql_bytes(value.text());
    case Kind::Date:
      return fmt::format("make_date({})", value.integer());
    case Kind::Timestamp:
    case Kind::Instant:
      return fmt::format("make_timestamp({})", value.integer());
    default:
      return cast(value.integer());
  }
}

std::string sql_struct(const Type& type) {
  std::vector<std::string> fields;
  if (type.kind == Kind::Union) fields.emplace_back("f0 TINYINT");
  for (const Field& field : type.fields) fields.push_back(fmt::format("f{} {}", fields.size(), sql_type(field.type)));
  return fmt::format("STRUCT({})", join(fields, ", "));
}

}  // namespace

std::string sql_type(const Type& type) {
  switch (type.kind) {
    case Kind::Void:
    case Kind::YearMonthInterval:
      return "int";
    case Kind::DayTimeInterval:
      return "bigint";
    case Kind::String:
    case Kind::Varchar:
    case Kind::Char:
      return "varchar";
    case Kind::Binary:
      return "blob";
    case Kind::Instant:
      return "timestamp";
    case Kind::Array:
      return sql_type(type.element()) + "[]";
    case Kind::Map:
      return fmt::format("MAP({}, {})", sql_type(type.key()), sql_type(type.value()));
    case Kind::Struct:
    case Kind::Union:
      return sql_struct(type);
    default:
      return type.name();
  }
}

std::string sql_text(std::string_view text) {
  const bool plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '\''; });
  return plain ? fmt::format("CAST('{}' AS varchar)", text) : fmt::format("decode({})", sql_bytes(text));
}

std::string sql_list(std::span<const Typed> operands) {
  std::string list;
  for (const Typed& operand : operands) list.append(list.empty() ? "" : ", ").append(operand.sql);
  return list;
}

Typed constant(Value value, Type type) {
  std::string sql = sql_value(value, type);
  return {std::move(sql), std::move(type), std::move(value)};
}

Typed null_of(Type type) { return constant({}, std::move(type)); }
Typed integer_constant(std::int64_t number, Kind kind) { return constant(Value::of_integer(number), kind); }
Typed text_constant(std::string_view text) { return constant(Value::of_text(std::string(text)), Kind::String); }

Typed native_cast(const Typed& operand, const Type& type) {
  return {fmt::format("CAST({} AS {})", operand.sql, sql_type(type)), type};
}

Typed with_stated_type(const Typed& call) { return native_cast(call, call.type); }

}  // namespace dipper::engine
