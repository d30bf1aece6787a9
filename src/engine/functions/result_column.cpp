#include "engine/functions/result_column.h"

#include "common/types/calendar.h"
#include "engine/typing/convert_value.h"
#include "formats/text/numbers.h"

namespace dipper::engine {
namespace {

bool counts_time(const Type& type) { return type.is_time() || type.kind == Kind::DayTimeInterval; }

}  // namespace

IntegerRange::IntegerRange(const Type& type) {
  constexpr int kNarrowDigits = 18;
  if (counts_time(type)) {
    most = calendar::kMaxDays * (type.kind == Kind::Date ? 1 : calendar::kMicrosPerDay);
    least = -most;
  } else if (type.kind == Kind::Decimal && type.precision <= kNarrowDigits) {
    most = static_cast<std::int64_t>(power_of_ten(type.precision)) - 1;
    least = -most;
  } else if (type.is_integer() || type.kind == Kind::YearMonthInterval) {
    most = INT64_MAX >> (64 - (8 * formats::storage_width(type)));
    least = -most - 1;
  }
}

namespace detail {

void store_integer(formats::ColumnWriter& result, std::size_t row, std::int64_t number) {
  const Type& type = result.type();
  if (counts_time(type)) calendar::checked_micros(number, type.kind == Kind::Date ? calendar::kMicrosPerDay : 1);
  if (!IntegerRange(type).holds(number)) throw integer_overflow(std::to_string(number), type);
  result.set_integer(row, number);
}

void store_decimal(formats::ColumnWriter& result, std::size_t row, const Decimal& number) {
  const Type& type = result.type();
  if (type.is_integer()) {
    if (!formats::fits(number.unscaled, type.kind)) throw integer_overflow(number.to_string(), type);
    return result.set_integer(row, static_cast<std::int64_t>(number.unscaled));
  }
  const auto unscaled = number.fit(type.precision, type.scale);
  unscaled ? result.set_unscaled(row, *unscaled) : result.set_null(row);
}

}  // namespace detail
}  // namespace dipper::engine
