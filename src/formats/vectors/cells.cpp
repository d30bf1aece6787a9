#include "formats/vectors/cells.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "common/types/calendar.h"
#include "formats/codec.h"
#include "formats/text/numbers.h"
#include "formats/text/printing.h"
#include "formats/text/times.h"

namespace dipper::formats {
namespace {

using calendar::kMicrosPerDay;

/// For a value that no other type than text can take.
void store_spelling(ColumnWriter& column, std::size_t row, std::string_view text) {
  if (!column.type().is_text()) throw_misfit(text, column.type());
  column.set_text(row, fit_text(text, column.type()));
}

void store_parsed(ColumnWriter& column, std::size_t row, std::string_view text, const TimeZone* zone = nullptr) {
  const Type& type = column.type();
  if (const auto real = type.is_floating() ? parse_double(text) : std::nullopt) return column.set_real(row, *real);
  if (const auto number = type.is_exact() ? Decimal::parse(trim(text)) : std::nullopt) {
    return store_decimal(column, row, number->unscaled, number->scale);
  }
  if (const auto days = type.kind == Kind::Date ? parse_date(text) : std::nullopt) {
    return column.set_integer(row, *days);
  }
  if (const auto time = type.is_time() ? parse_time(text) : std::nullopt) {
    return store_instant(column, row, time->instant(zone != nullptr && type.kind == Kind::Instant ? *zone : TimeZone()),
                         {});
  }
  throw_misfit(text, type);
}

}  // namespace

void store_boolean(ColumnWriter& column, std::size_t row, bool truth) {
  if (column.type().kind == Kind::Boolean) return column.set_integer(row, truth ? 1 : 0);
  store_spelling(column, row, truth ? "true" : "false");
}

void store_integer(ColumnWriter& column, std::size_t row, Int128 number) {
  const Type& type = column.type();
  if (type.is_integer() && fits(number, type.kind)) return column.set_integer(row, static_cast<std::int64_t>(number));
  store_decimal(column, row, number, 0);
}

void store_real(ColumnWriter& column, std::size_t row, double number, bool is_float) {
  if (column.type().is_floating()) return column.set_real(row, number);
  const std::string text = is_float ? float_text(static_cast<float>(number)) : double_text(number);
  column.type().is_exact() ? store_parsed(column, row, text) : store_spelling(column, row, text);
}

void store_decimal(ColumnWriter& column, std::size_t row, Int128 unscaled, std::int64_t scale) {
  const Type& type = column.type();
  const Int128 limit = power_of_ten(kMaxPrecision);
  std::optional<Decimal> number = Decimal{unscaled, static_cast<int>(scale)};
  if (scale < 0 || scale > kMaxPrecision || unscaled <= -limit || unscaled >= limit) {
    number = Decimal::parse(fmt::format("{}e{}", unscaled, -Int128{scale}));
  }
  if (!number) throw BadValue("a number has more than 38 digits");

  if (type.is_floating()) return column.set_real(row, number->to_double());
  if (const auto digits = type.kind == Kind::Decimal ? number->fit(type.precision, type.scale) : std::nullopt) {
    return column.set_unscaled(row, *digits);
  }
  if (const Decimal whole = number->trimmed();
      type.is_integer() && whole.scale == 0 && fits(whole.unscaled, type.kind)) {
    return column.set_unscaled(row, whole.unscaled);
  }
  store_spelling(column, row, number->to_string());
}

void store_text(ColumnWriter& column, std::size_t row, std::string_view text, const TimeZone* zone) {
  const Type& type = column.type();
  if (type.kind == Kind::Binary) return column.set_text(row, text);
  if (!type.is_text()) return store_parsed(column, row, text, zone);
  if (!is_utf8(text)) throw BadValue(not_utf8(text));
  column.set_text(row, fit_text(text, type));
}

bool is_utf8(std::string_view bytes) {
  constexpr std::size_t kWorthVectors = 64;
  return (bytes.size() < kWorthVectors && utf8::is_ascii(bytes)) || simdjson::validate_utf8(bytes);
}

std::string not_utf8(std::string_view bytes) { return excerpt(bytes) + " is not valid UTF-8"; }

void store_date(ColumnWriter& column, std::size_t row, std::int64_t days) {
  if (days <= -calendar::kMaxDays || days >= calendar::kMaxDays) throw BadValue("a date is out of range");
  const Type& type = column.type();
  if (type.is_time()) return column.set_integer(row, type.kind == Kind::Date ? days : days * kMicrosPerDay);
  store_spelling(column, row, date_text(days));
}

void store_instant(ColumnWriter& column, std::size_t row, Int128 micros, const TimeZone& zone) {
  constexpr std::int64_t kLimit = (calendar::kMaxDays - 1) * kMicrosPerDay;
  if (micros <= -kLimit || micros >= kLimit) throw BadValue("a time is out of range");
  const auto instant = static_cast<std::int64_t>(micros);
  const Kind kind = column.type().kind;
  if (kind == Kind::Instant) return column.set_integer(row, instant);
  const std::int64_t local = zone.to_local(instant);
  if (kind == Kind::Timestamp) return column.set_integer(row, local);
  if (kind == Kind::Date) return column.set_integer(row, calendar::day_of(local));
  store_spelling(column, row, timestamp_text(local));
}

ColumnWriter& choose_alternative(ColumnWriter& column, std::size_t row, std::size_t tag) {
  const std::size_t count = column.type().fields.size();
  if (tag >= count) throw BadValue(fmt::format("{} has no alternative {}", column.type().name(), tag));
  column.child(0).set_integer(row, static_cast<std::int64_t>(tag));
  for (std::size_t other = 0; other < count; ++other) {
    if (other != tag) column.child(other + 1).set_null(row);
  }
  return column.child(tag + 1);
}

std::optional<std::size_t> MapFiller::find(std::string_view key) const {
  if (const auto found = std::ranges::find(first_, key, &Entry::first); found != first_.end()) return found->second;
  const auto found = others_.empty() ? others_.end() : others_.find(key);
  return found != others_.end() ? std::optional(found->second) : std::nullopt;
}

std::pair<std::size_t, bool> MapFiller::entry(std::string_view key) {
  const std::optional<std::size_t> known = find(key);
  const std::size_t item = known ? *known : map_.add_item(row_);
  if (!known && first_.size() < decltype(first_)::static_capacity) {
    first_.emplace_back(key, item);
  } else if (!known) {
    others_.emplace(key, item);
  }
  map_.child(1).reopen(item);
  return {item, !known};
}

Int128 whole_number(const ColumnReader& column, std::size_t row, Int128 least, Int128 most) {
  Decimal number = column.decimal(row);
  if (number.scale > 0) number = number.trimmed();
  if (number.scale == 0 && number.unscaled >= least && number.unscaled <= most) return number.unscaled;
  throw BadValue(fmt::format("{} is not a whole number from {} to {}", number.to_string(), least, most));
}

double real_number(const ColumnReader& column, std::size_t row) {
  return column.type().is_floating() ? column.real(row) : column.decimal(row).to_double();
}

std::int64_t instant_of(const ColumnReader& column, std::size_t row, const TimeZone& zone) {
  const Kind kind = column.type().kind;
  const std::int64_t time = column.integer(row);
  return kind == Kind::Instant ? time : zone.to_instant(kind == Kind::Date ? time * kMicrosPerDay : time);
}

std::string_view text_of(const ColumnReader& column, std::size_t row, std::string& scratch) {
  if (column.type().is_text() || column.type().kind == Kind::Binary) return column.text(row);
  scratch.clear();
  print_value(scratch, column, row, {});
  return scratch;
}

}  // namespace dipper::formats
