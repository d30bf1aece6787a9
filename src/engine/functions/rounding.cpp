// Functions that drop digits.
#include <algorithm>

#include "common/types/calendar.h"
#include "common/types/round_real.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "engine/typing/convert_value.h"
#include "formats/text/times.h"

namespace dipper::engine {
namespace {

using std::int64_t;

int clamp_places(int64_t places) { return static_cast<int>(std::clamp<int64_t>(places, -400, 400)); }

Type rounded_type(Type type, int places, Rounding rounding) {
  const int scale = std::clamp(places, 0, rounding == Rounding::Down ? type.scale : kMaxPrecision);
  const int carry = places < type.scale && rounding != Rounding::Down ? 1 : 0;
  type.precision = std::clamp(type.precision - type.scale + carry + scale, 1, kMaxPrecision);
  type.scale = scale;
  return type;
}

/// Rounds the shortest decimal text of the number, as Java does, so 1.005 has two places in 1.01.
template <typename Real, Rounding kRounding>
double round_real(double number, int64_t places) {
  const int kept = clamp_places(places);
  if (const auto digits = rounded_digits(static_cast<Real>(number), kept, kRounding)) {
    return static_cast<double>(*digits) / kRealPowersOfTen[kept];
  }
  const auto decimal =
      std::is_same_v<Real, float> ? Decimal::from_float(static_cast<float>(number)) : Decimal::from_double(number);
  if (!decimal || kept >= kMaxPrecision) return number;
  const auto rounded = decimal->round(kept, kRounding);
  return rounded ? rounded->to_double() : number;
}

/// `floor` and `ceil` are calls on processors without SSE 4.1, which the build must allow for.
template <Rounding kRounding>
std::optional<int64_t> round_to_integer(double number, const Type& type) {
  const std::optional<int64_t> whole = truncate_real(number, type);
  if (!whole) return std::nullopt;
  const auto truncated = static_cast<double>(*whole);
  return kRounding == Rounding::Floor ? *whole - int64_t{number < truncated} : *whole + int64_t{number > truncated};
}

/// What is added to a number so that a division towards zero rounds it.
template <Rounding kRounding>
int64_t bias_for(int64_t number, int64_t divisor) {
  const int64_t sign = number >> 63;
  if (kRounding == Rounding::HalfUp) return ((divisor / 2) ^ sign) - sign;
  if (kRounding == Rounding::Floor) return (1 - divisor) & sign;
  return kRounding == Rounding::Ceiling ? (divisor - 1) & ~sign : 0;
}

/// Takes the places as a constant, or else rounds to none. A DECIMAL of up to 18 digits is rounded in 64 bits.
template <Rounding kRounding>
void round_decimals(Arguments arguments, formats::ColumnWriter& result, std::size_t rows) {
  const int places = arguments.size() > 1 ? clamp_places(arguments[1].integer(0)) : 0;
  const int dropped = arguments[0].type().scale - places;
  if (kRounding == Rounding::HalfEven || arguments[0].width() > sizeof(int64_t) || places < 0 || dropped < 0) {
    return rowwise([places](Decimal x) { return x.round(places, kRounding); })(arguments, result, rows);
  }
  rowwise([places, divisor = static_cast<int64_t>(power_of_ten(dropped))](int64_t x) {
    return Decimal{(x + bias_for<kRounding>(x, divisor)) / divisor, places};
  })(arguments, result, rows);
}

template <Rounding kRounding>
std::vector<Overload> to_places() {
  const Kernel exact = rowwise([](Decimal x, int64_t places) { return x.round(clamp_places(places), kRounding); });
  const auto bind_decimal = [](Binding& call) {
    return call.kernel(rounded_type(call.type(0), clamp_places(call.known(1).integer()), kRounding));
  };
  return {{"(int x, int places = 0) -> same", exact},
          infallible({"(decimal x, int places = 0) -> decimal", bind_decimal, Kernel(round_decimals<kRounding>)}),
          infallible({"(float x, int places = 0) -> float", rowwise<round_real<float, kRounding>>()}),
          infallible({"(double x, int places = 0) -> double", rowwise<round_real<double, kRounding>>()})};
}

template <Rounding kRounding>
std::vector<Overload> to_whole() {
  const auto bind_decimal = [](Binding& call) {
    return call.kernel(Type::decimal(std::min(call.type(0).precision - call.type(0).scale + 1, kMaxPrecision), 0));
  };
  return {{"(int x) -> bigint", native("CAST({} AS bigint)")},
          {"(decimal x) -> decimal", bind_decimal, Kernel(round_decimals<kRounding>)},
          {"(double x) -> bigint", rowwise<round_to_integer<kRounding>>()}};
}

std::optional<formats::TimeText> truncate_date(int64_t days, std::string_view unit) {
  calendar::Date date = calendar::Date::of(days);
  date.day = 1;
  if (unit == "YEAR" || unit == "YYYY" || unit == "YY") {
    date.month = 1;
  } else if (unit == "QUARTER" || unit == "Q") {
    date.month -= (date.month - 1) % 3;
  } else if (unit != "MONTH" && unit != "MON" && unit != "MM") {
    return std::nullopt;
  }
  return formats::TimeText::of_date(date.days());
}

}  // namespace

Functions rounding_functions() {
  std::vector<Overload> truncations = to_places<Rounding::Down>();
  truncations.push_back(infallible({"(date day, text unit) -> string", rowwise<truncate_date>()}));
  return {
      {"round", "Rounds half away from zero.", to_places<Rounding::HalfUp>()},
      {"bround", "Rounds half to even.", to_places<Rounding::HalfEven>()},
      {"trunc", "Rounds a number towards zero, or a date down to its `MM`, `Q` or `YY`.", std::move(truncations)},
      {"floor", "Rounds down.", to_whole<Rounding::Floor>()},
      {"ceil ceiling", "Rounds up.", to_whole<Rounding::Ceiling>()},
  };
}

}  // namespace dipper::engine
