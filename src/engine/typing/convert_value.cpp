#include "engine/typing/convert_value.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "common/types/calendar.h"
#include "formats/text/numbers.h"
#include "formats/text/printing.h"
#include "formats/text/times.h"

namespace dipper::engine {
namespace {

using calendar::kMicrosPerDay;
using calendar::kMicrosPerSecond;
using formats::TimeZone;

constexpr int kMicroDigits = 6;

Value integer_or_null(std::optional<std::int64_t> number) { return number ? Value::of_integer(*number) : Value(); }

Value decimal_or_null(const std::optional<Decimal>& number, const Type& to) {
  const auto unscaled = number ? number->fit(to.precision, to.scale) : std::nullopt;
  return unscaled ? Value::of_unscaled(*unscaled) : Value();
}

Value real_of(double number, const Type& to) {
  return Value::of_real(to.kind == Kind::Float ? static_cast<float>(number) : number);
}

Value from_local(std::int64_t local, const Type& to, const TimeZone& zone) {
  if (to.kind == Kind::Date) return Value::of_integer(calendar::day_of(local));
  return Value::of_integer(to.kind == Kind::Instant ? zone.to_instant(local) : local);
}

Value time_from_text(std::string_view text, const Type& to, const TimeZone& zone) {
  if (to.kind == Kind::Date) return integer_or_null(formats::parse_date(text));
  const auto time = formats::parse_time(text);
  if (!time) return {};
  if (to.kind == Kind::Instant) return Value::of_integer(time->instant(zone));
  // ISO 8601, with its T and no space, is converted to UTC. After Hive's own form a zone is ignored.
  const bool iso = trim(text).find(' ') == std::string_view::npos;
  return Value::of_integer(iso ? time->instant(TimeZone()) : time->local);
}

Value from_text(const std::string& text, const Type& to, const TimeZone& zone) {
  if (to.is_time()) return time_from_text(text, to, zone);
  if (to.is_integer()) return integer_or_null(integer_from_text(text, to));
  if (to.is_floating()) {
    const auto number =
        to.kind == Kind::Float ? std::optional<double>(formats::parse_float(text)) : formats::parse_double(text);
    return number ? Value::of_real(*number) : Value();
  }
  const auto is = [&](std::string_view word) { return equals_ignoring_case(text, word); };
  switch (to.kind) {
    case Kind::Boolean:
      return Value::of_integer(is("") || is("false") || is("off") || is("no") || is("0") ? 0 : 1);
    case Kind::Decimal:
      return decimal_or_null(Decimal::parse(trim(text), to.scale), to);
    case Kind::YearMonthInterval:
      return integer_or_null(formats::parse_year_month(text));
    case Kind::DayTimeInterval:
      return integer_or_null(formats::parse_day_time(text));
    default:
      return Value::of_text(text);
  }
}

Value from_decimal(const Decimal& number, const Type& to, const TimeZone& zone) {
  if (to.kind == Kind::Boolean) return Value::of_integer(number.unscaled != 0 ? 1 : 0);
  if (to.kind == Kind::Decimal) return decimal_or_null(number, to);
  if (to.is_floating()) return real_of(number.to_double(), to);
  if (to.is_time()) {
    const auto micros = number.fit(18, kMicroDigits);
    return micros ? from_local(calendar::checked_micros(static_cast<std::int64_t>(*micros)), to, zone) : Value();
  }
  const Int128 whole = number.unscaled / power_of_ten(number.scale);
  return formats::fits(whole, to.kind) ? Value::of_integer(static_cast<std::int64_t>(whole)) : Value();
}

Value from_integer(std::int64_t number, const Type& to, const TimeZone& zone) {
  if (to.is_time()) return from_local(calendar::checked_micros(number, calendar::kMicrosPerMilli), to, zone);
  if (to.kind == Kind::Float) return Value::of_real(static_cast<float>(number));
  if (!to.is_integer()) return from_decimal({number}, to, zone);
  if (!formats::fits(number, to.kind)) throw integer_overflow(std::to_string(number), to);
  return Value::of_integer(number);
}

Value from_real(double number, const Type& from, const Type& to, const TimeZone& zone) {
  if (to.kind == Kind::Boolean) return Value::of_integer(number != 0 ? 1 : 0);
  if (to.is_floating()) return real_of(number, to);
  if (to.is_integer()) return truncate_real(number, to);
  const int scale = to.is_time() ? kMicroDigits : to.scale;
  const auto decimal = from.kind == Kind::Float ? Decimal::from_float(static_cast<float>(number), scale)
                                                : Decimal::from_double(number, scale);
  return decimal ? from_decimal(*decimal, to, zone) : Value();
}

Value from_time(std::int64_t time, const Type& from, const Type& to, const TimeZone& zone) {
  if (from.kind == Kind::Date) return to.is_time() ? from_local(time * kMicrosPerDay, to, zone) : Value();
  if (to.is_time()) return from_local(from.kind == Kind::Instant ? zone.to_local(time) : time, to, zone);
  return to.is_integer() ? from_integer(calendar::floor_div(time, kMicrosPerSecond), to, zone)
                         : from_decimal({time, kMicroDigits}, to, zone);
}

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
  if (from.is_text()) return from_text(value.text(), to, zone);
  if (from.is_time()) return from_time(value.integer(), from, to, zone);
  if (from.is_floating()) return from_real(value.real(), from, to, zone);
  if (from.kind == Kind::Decimal) return from_decimal({value.unscaled(), from.scale}, to, zone);
  return from_integer(value.integer(), to, zone);
}

Value truncate_real(double number, const Type& to) {
  if (std::isnan(number)) return {};
  if (std::abs(number) > 0x1p64 || !formats::fits(static_cast<Int128>(number), to.kind)) {
    throw integer_overflow(formats::double_text(number), to);
  }
  return Value::of_integer(static_cast<std::int64_t>(number));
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
