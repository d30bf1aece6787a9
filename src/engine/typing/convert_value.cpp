#include "engine/typing/convert_value.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/typing/scalar_conversions.h"
#include "formats/text/numbers.h"
#include "formats/text/printing.h"

namespace dipper::engine {
namespace {

using formats::TimeZone;

template <typename T>
T argument_of(const Value& value, const Type& type) {
  if constexpr (std::is_same_v<T, std::int64_t>) return value.integer();
  if constexpr (std::is_same_v<T, double>) return value.real();
  if constexpr (std::is_same_v<T, Decimal>) return {value.unscaled(), type.scale};
  if constexpr (std::is_same_v<T, std::string_view>) return value.text();
}

template <typename T>
Value value_of(const T& result, const Type& type) {
  if constexpr (std::is_integral_v<T>) {
    return Value::of_integer(static_cast<std::int64_t>(result));
  } else if constexpr (std::is_floating_point_v<T>) {
    return Value::of_real(type.kind == Kind::Float ? static_cast<float>(result) : result);
  } else if constexpr (std::is_same_v<T, Decimal>) {
    const auto unscaled = result.fit(type.precision, type.scale);
    return unscaled ? Value::of_unscaled(*unscaled) : Value();
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    return Value::of_text(std::string(result));
  } else {
    return result ? value_of(*result, type) : Value();
  }
}

/// Only its type is used.
template <typename Result, typename Argument>
Argument parameter_of(const std::function<Result(Argument)>& function);

std::string to_text(const Value& value, const Type& from, const TimeZone& zone) {
  if (from.kind == Kind::Boolean) return value.integer() != 0 ? "TRUE" : "FALSE";
  return from.kind == Kind::Binary ? utf8::repair(value.text()) : formats::scalar_text(value, from, zone);
}

Value convert_nested(const Value& value, const Type& from, const Type& to, const TimeZone& zone) {
  const auto convert_fields = [&](Value::Items fields) {
    const std::size_t first = from.kind == Kind::Union ? 1 : 0;
    for (std::size_t index = 0; index < from.fields.size(); ++index) {
      fields[first + index] =
          convert_value(fields[first + index], from.fields[index].type, to.fields[index].type, zone);
    }
    return Value::of_items(std::move(fields));
  };
  if (from.kind == Kind::Struct || from.kind == Kind::Union) return convert_fields(value.items());
  Value::Items items;
  for (const Value& item : value.items()) {
    items.push_back(from.kind == Kind::Map ? convert_fields(item.items())
                                           : convert_value(item, from.element(), to.element(), zone));
    if (from.kind == Kind::Map && items.back().items()[0].is_null()) return {};
  }
  return Value::of_items(std::move(items));
}

}  // namespace

bool can_convert(const Type& from, const Type& to) {
  if (from.is_void() || from == to) return true;
  if (from.is_nested() || to.is_nested()) {
    return from.kind == to.kind && std::ranges::equal(from.fields, to.fields, can_convert, &Field::type, &Field::type);
  }
  const auto counts = [](const Type& type) {
    return type.is_numeric() || type.is_time() || type.kind == Kind::Boolean;
  };
  return !to.is_void() && (from.is_text() || to.is_text() || (counts(from) && counts(to)));
}

Value convert_value(const Value& value, const Type& from, const Type& to, const TimeZone& zone) {
  if (value.is_null() || from == to) return value;
  if (from.is_nested()) return convert_nested(value, from, to, zone);
  if (to.is_text()) return Value::of_text(std::string(formats::fit_text(to_text(value, from, zone), to)));
  return with_conversion(from, to, zone, [&](auto convert) {
    return value_of(convert(argument_of<decltype(parameter_of(std::function(convert)))>(value, from)), to);
  });
}

bool conversions::truth_of(std::string_view text) {
  const auto is = [&](std::string_view word) { return equals_ignoring_case(text, word); };
  return !is("") && !is("false") && !is("off") && !is("no") && !is("0");
}

std::optional<std::int64_t> integer_from_text(std::string_view text, const Type& to) {
  std::optional<std::int64_t> number = parse_number<std::int64_t>(text);
  if (!number && trim(text) != ".") number = formats::parse_integer(trim(text));
  return number && formats::fits(*number, to.kind) ? number : std::nullopt;
}

Error integer_overflow(const std::string& number, const Type& type) {
  return {ErrorCode::Overflow, fmt::format("{} overflows the type {}", number, type.name()),
          Hint{"CAST to a wider type, such as BIGINT, DECIMAL or DOUBLE"}};
}

}  // namespace dipper::engine
