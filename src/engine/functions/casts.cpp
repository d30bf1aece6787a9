// Conversions between types.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/error.h"
#include "common/strings/text.h"
#include "engine/functions/call.h"
#include "engine/functions/cast_kernel.h"
#include "engine/functions/conversion.h"
#include "engine/functions/families.h"
#include "engine/functions/inferred_text.h"
#include "engine/functions/rowwise.h"
#include "engine/typing/common_type.h"
#include "engine/typing/convert_value.h"
#include "formats/text/date_pattern.h"
#include "formats/text/printing.h"
#include "hiveql/parser.h"

namespace dipper::engine {
namespace {

using formats::TimeZone;

/// Whether every stored value of one type is already the right value of the other.
bool needs_no_work(const Type& from, const Type& to) {
  if (from.is_text()) {
    return to.kind == Kind::String || (from.kind != Kind::String && from.precision <= to.precision &&
                                       (from.kind == to.kind || to.kind == Kind::Varchar));
  }
  if (!from.is_nested()) return from == to;
  return from.kind == to.kind && std::ranges::equal(from.fields, to.fields, needs_no_work, &Field::type, &Field::type);
}

/// Whether DuckDB's cast gives Hive's value and never fails. Filters and joins see through such a cast.
bool widens(const Type& from, const Type& to) {
  if (from.kind == Kind::Array) return widens(from.element(), to.element());
  if (from.is_exact() && to.kind == Kind::Decimal) {
    const Type source = decimal_for(from);
    return source.scale <= to.scale && source.precision - source.scale <= to.precision - to.scale;
  }
  if (from.is_integer() || from.kind == Kind::Boolean || from.kind == Kind::Float) {
    return to.is_numeric() && to.kind != Kind::Decimal && to.kind > from.kind;
  }
  return from.kind == Kind::Date && to.kind == Kind::Timestamp;
}

/// Rewrites a pattern of SQL:2016, such as `YYYY-MM-DD HH24:MI`, in Java's letters.
std::string java_pattern(std::string_view format, bool for_parsing) {
  struct Token {
    std::string_view sql;
    std::string_view printed;
    std::string_view parsed;
  };
  static constexpr auto kTokens = std::to_array<Token>({{"YYYY", "yyyy", "yyyy"},
                                                        {"RRRR", "yyyy", "yyyy"},
                                                        {"YY", "yy", "yy"},
                                                        {"RR", "yy", "yy"},
                                                        {"MONTH", "MMMM", "MMMM"},
                                                        {"MON", "MMM", "MMM"},
                                                        {"MM", "MM", "M"},
                                                        {"DAY", "EEEE", "EEEE"},
                                                        {"DY", "EEE", "EEE"},
                                                        {"DDD", "DDD", "D"},
                                                        {"DD", "dd", "d"},
                                                        {"D", "e", "e"},
                                                        {"Q", "Q", "Q"},
                                                        {"HH24", "HH", "H"},
                                                        {"HH12", "hh", "h"},
                                                        {"HH", "hh", "h"},
                                                        {"MI", "mm", "m"},
                                                        {"SS", "ss", "s"},
                                                        {"AM", "a", "a"},
                                                        {"PM", "a", "a"},
                                                        {"FF1", "S", "S"},
                                                        {"FF2", "SS", "SS"},
                                                        {"FF3", "SSS", "SSS"},
                                                        {"FF6", "SSSSSS", "SSSSSS"},
                                                        {"FF9", "SSSSSSSSS", "SSSSSSSSS"},
                                                        {"T", "'T'", "'T'"},
                                                        {"Z", "'Z'", "'Z'"}});
  std::string pattern;
  while (!format.empty()) {
    const auto* token = std::ranges::find_if(kTokens, [&](const Token& known) {
      return equals_ignoring_case(format.substr(0, known.sql.size()), known.sql);
    });
    const std::size_t quote_end = format.starts_with('"') ? format.find('"', 1) : std::string_view::npos;
    std::size_t taken = 1;
    if (token != kTokens.end()) {
      pattern += for_parsing ? token->parsed : token->printed;
      taken = token->sql.size();
    } else if (quote_end != std::string_view::npos) {
      pattern += fmt::format("'{}'", format.substr(1, quote_end - 1));
      taken = quote_end + 1;
    } else if (std::string_view("-./,;: ").find(format[0]) != std::string_view::npos) {
      pattern += format[0];
    } else {
      throw Error(ErrorCode::Unsupported, fmt::format("the format is not supported from {} on", excerpt(format)),
                  Hint{"use date_format or unix_timestamp"});
    }
    format.remove_prefix(taken);
  }
  return pattern;
}

/// Whether the cast gives a value or NULL, and never an error.
bool is_infallible(const Type& from, const Type& to) {
  if (from.is_nested() || from.kind == Kind::Instant) return false;
  if (to.is_text() || to.is_floating() || to.kind == Kind::Decimal || to.kind == Kind::Boolean) return true;
  return to.is_integer() && (from.is_text() || from.kind == Kind::Decimal);
}

std::string nested_text(Cell cell, const TimeZone& zone) {
  std::string text;
  formats::print_value(text, *cell.column, cell.row, zone);
  return convert_value(Value::of_text(text), Kind::Binary, Kind::String, zone).text();
}

std::optional<std::int64_t> parse_with_format(std::string_view text, const formats::DatePattern& pattern) {
  const auto parsed = pattern.parse(trim(text));
  return parsed && parsed->has_date ? std::optional(parsed->time.local) : std::nullopt;
}

/// A text constant takes the type of the integer that it is compared with, so that the comparison is exact.
void adapt_constant(Typed& text, const Type& other) {
  if (!text.constant || !text.is_known() || !text.type.is_text()) return;
  if (const auto number = parse_number<std::int64_t>(text.constant->text()); number && other.is_integer()) {
    text = integer_constant(*number, Kind::BigInt);
  }
  if (other.kind == Kind::Char) {
    text = text_constant(text.constant->text().substr(0, text.constant->text().find_last_not_of(' ') + 1));
  }
}

void adapt_untyped(Typed& text, const Type& other) {
  if (!text.constant || !text.is_known() || !text.type.is_text() || !other.is_exact()) return;
  if (const auto whole = parse_number<std::int64_t>(text.constant->text())) {
    text = integer_constant(*whole, Kind::BigInt);
  } else if (const std::optional<Decimal> number = Decimal::parse(text.constant->text())) {
    text = constant(Value::of_unscaled(number->unscaled), Type::decimal(number->precision(), number->scale));
  }
}

}  // namespace

Typed convert(Typed operand, const Type& to, const Dialect& dialect) {
  const Type& from = operand.type;
  if (from == to) {
    operand.type.spare_digits = to.spare_digits;
    operand.type.origin = to.origin;
    return operand;
  }
  if (content_of(from) == Origin::Content::Nothing && !to.is_text()) return from_nothing(operand, to, dialect);
  if (to.kind == Kind::Timestamp && content_of(operand.type) == Origin::Content::Times) {
    operand = in_value_order(std::move(operand));
  }
  if (!can_convert(from, to)) {
    throw Error(ErrorCode::WrongType, fmt::format("{} cannot be converted to {}", from.name(), to.name()));
  }
  if (needs_no_work(from, to)) return {std::move(operand.sql), to, std::move(operand.constant)};
  // assert_true has the type VOID, and must still run.
  if (from.is_void()) return operand.constant ? null_of(to) : call_kernel("$cast", {operand, text_constant("UTC")}, to);
  const bool drops_time = from.kind == Kind::Timestamp && to.kind == Kind::Date;
  if (!operand.constant && (widens(from, to) || drops_time)) return native_cast(operand, to);
  if (!operand.constant && from.is_text() && to.kind == Kind::Binary) {
    return {fmt::format("encode({})", operand.sql), to};
  }
  return call_kernel(is_infallible(from, to) ? "$cast#1" : "$cast", {operand, text_constant(dialect.zone.name())}, to);
}

void convert_all(std::vector<Typed>& operands, const Type& to, const Dialect& dialect) {
  for (Typed& operand : operands) operand = convert(std::move(operand), to, dialect);
}

Typed cast(Typed operand, const Type& to, const Dialect& dialect) {
  const Type& from = operand.type;
  if (dialect.refuses_time_number_casts &&
      ((from.is_time() && to.is_numeric()) || (from.is_numeric() && to.is_time()))) {
    throw Error(
        ErrorCode::WrongType,
        fmt::format("the cast from {} to {} is refused, because its unit is easy to mistake", from.name(), to.name()),
        Hint{"use unix_timestamp, from_unixtime or from_utc_timestamp, or SET hive.strict.timestamp.conversion=false"});
  }
  if (from.is_nested() && to.is_text()) {
    operand = call_kernel("$nested_text", {operand, text_constant(dialect.zone.name())}, Kind::String);
  }
  if (content_of(from) == Origin::Content::Nothing) operand.type.origin = nullptr;
  const bool literal = operand.literal;
  if (dialect.integers_are_seconds && to.is_time() && (from.is_integer() || from.kind == Kind::Boolean)) {
    operand = convert(std::move(operand), decimal_for(Type(Kind::BigInt)), dialect);
  }
  Typed result = convert(std::move(operand), to, dialect);
  result.literal = literal;
  return result;
}

Typed cast_with_format(Typed operand, const Type& to, std::string_view format, const Dialect& dialect) {
  const bool parses = to.is_time();
  if (!operand.type.is_void() && !(parses ? operand.type.is_text() : operand.type.is_time() && to.is_text())) {
    throw Error(ErrorCode::WrongType, "CAST with FORMAT converts only between text and a DATE or TIMESTAMP");
  }
  const Typed pattern = text_constant(java_pattern(format, parses));
  return convert(call(parses ? "$parse_time" : "date_format", {std::move(operand), pattern}, dialect), to, dialect);
}

Type prepare_comparison(Typed& left, Typed& right, const Dialect& dialect) {
  if (dialect.untyped_strings) {
    adapt_untyped(left, right.type);
    adapt_untyped(right, left.type);
  }
  const auto is_unsafe = [](const Type& text, const Type& number) {
    return text.is_text() && content_of(text) != Origin::Content::Nothing &&
           (number.kind == Kind::BigInt || number.kind == Kind::Decimal);
  };
  const auto is_never_equal = [](const Type& key, const Type& other) {
    return content_of(key) == Origin::Content::EncodedKey && other.is_text();
  };
  if (is_never_equal(left.type, right.type) || is_never_equal(right.type, left.type)) {
    throw Error(ErrorCode::WrongType, "`__key` holds the key with its schema or its schema's id, so no text equals it",
                Hint{"compare the topic's column `key`, which is decoded, or a field of it"});
  }
  if (dialect.refuses_unsafe_comparisons && (is_unsafe(left.type, right.type) || is_unsafe(right.type, left.type))) {
    throw Error(
        ErrorCode::WrongType,
        fmt::format("comparing {} with {} is refused, because it may lose digits", left.type.name(), right.type.name()),
        Hint{"CAST one side, or SET hive.strict.checks.type.safety=false"});
  }
  adapt_constant(left, right.type);
  adapt_constant(right, left.type);
  return meet_narrowly(std::array{left, right}, comparison_type);
}

Functions cast_functions() {
  const Overload kernel("(any value, zone) -> any", Kernel{cast_column});
  return {
      {"tinyint smallint int bigint float double boolean string binary date timestamp",
       "The same as CAST to the type of that name.",
       {{"(any value) -> any",
         [](Binding& call) { return cast(call.arguments[0], hiveql::parse_type(call.name), call.dialect); }}}},
      {"typeof",
       "The name of the value's type.",
       {{"(any value) -> string", [](Binding& call) { return text_constant(call.type(0).name()); }}}},
      {"$cast", "", {kernel, infallible(kernel)}},
      {"$nested_text", "", {{"(any value, zone) -> string", rowwise(nested_text)}}},
      {"$parse_time", "", {{"(text value, text pattern) -> timestamp", rowwise(parse_with_format)}}},
  };
}

}  // namespace dipper::engine
