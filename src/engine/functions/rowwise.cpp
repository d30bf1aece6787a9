#include "engine/functions/rowwise.h"

#include <fmt/format.h>

#include "common/types/calendar.h"
#include "engine/typing/convert_value.h"
#include "formats/text/numbers.h"

namespace dipper::engine {

void check_value_size(std::size_t size, std::size_t count) {
  if (size == 0 || count <= kMaxValueBytes / size) return;
  throw Error(ErrorCode::LimitExceeded,
              fmt::format("a function's result would be longer than {} MiB", kMaxValueBytes >> 20),
              Hint{"check its length or count argument"});
}

namespace detail {

void store_integer(formats::ColumnWriter& result, std::size_t row, std::int64_t number) {
  const Type& type = result.type();
  if (type.is_time()) calendar::checked_micros(number, type.kind == Kind::Date ? calendar::kMicrosPerDay : 1);
  if (type.kind == Kind::DayTimeInterval) calendar::checked_micros(number);
  const Kind range = type.kind == Kind::YearMonthInterval ? Kind::Int : type.kind;
  if (range >= Kind::TinyInt && range <= Kind::Int && !formats::fits(number, range)) {
    throw integer_overflow(std::to_string(number), type);
  }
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
