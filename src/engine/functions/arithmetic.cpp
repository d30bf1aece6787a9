// Operators on numbers, times and intervals.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/types/calendar.h"
#include "engine/functions/call.h"
#include "engine/functions/conversion.h"
#include "engine/functions/decimal_arithmetic.h"
#include "engine/functions/decimal_kernel.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "engine/typing/common_type.h"
#include "engine/typing/convert_value.h"

namespace dipper::engine {
namespace {

using std::int64_t;

/// Past this precision DuckDB keeps a DECIMAL in 128 bits.
constexpr int kMaxNarrowPrecision = 18;

std::string_view symbol(Operation operation) {
  return std::string_view("+-*/%").substr(static_cast<std::size_t>(operation), 1);
}

Typed infix(const Binding& call, std::string_view sign, Type type) {
  return {fmt::format("({} {} {})", call.arguments[0].sql, sign, call.arguments[1].sql), std::move(type)};
}

Typed bind_decimal(Binding& call, Operation operation) {
  const Type left = decimal_for(call.arguments[0]);
  const Type right = decimal_for(call.arguments[1]);
  auto [type, cut] = decimal_result(operation, widened(left), widened(right));
  if (operation != Operation::Multiply && operation != Operation::Divide) {
    const DecimalResult narrow = decimal_result(operation, left, right);
    type = with_spare_digits(narrow.type, type);
    cut = narrow.cut;
  }
  // DuckDB is slow in 128 bits. The kernel reads a column of integers as it is.
  const bool is_native = !cut && operation < Operation::Divide && type.precision <= kMaxNarrowPrecision;
  if (is_native || call.arguments[0].constant) call.convert(0, left);
  if (is_native || call.arguments[1].constant) call.convert(1, right);
  return is_native ? native_cast(infix(call, symbol(operation), type), type) : call.kernel(type);
}

/// Text counts as DOUBLE, and so does NULL unless it stands beside an integer.
Type numeric_type(const Binding& call) {
  for (std::size_t index = 0; index < 2; ++index) {
    const Type& type = call.type(index);
    if (!type.is_numeric() && !type.is_text() && !type.is_void()) {
      call.refuse(fmt::format("cannot take ({}, {})", call.type(0).name(), call.type(1).name()));
    }
  }
  const Kind kind = std::max(call.type(0).kind, call.type(1).kind);
  const bool has_null = call.type(0).is_void() || call.type(1).is_void();
  if (kind > Kind::Double || kind == Kind::Void || (has_null && kind == Kind::Decimal)) return Kind::Double;
  return kind;
}

template <Operation kOperation>
Typed bind_numbers(Binding& call) {
  Type type = numeric_type(call);
  if (type.kind == Kind::Decimal) return bind_decimal(call, kOperation);
  if (kOperation == Operation::Divide) type = Kind::Double;
  convert_all(call.arguments, type, call.dialect);
  return infix(call, symbol(kOperation), type);
}

template <Operation kOperation>
Overload numbers() {
  return infallible({"(primitive a, primitive b) -> number", bind_numbers<kOperation>, decimal_kernel(kOperation)});
}

int64_t plus_months(int64_t time, int64_t months, const Type& type) {
  const auto count = static_cast<std::int32_t>(months);
  if (type.kind == Kind::Date) return calendar::Date::of(time).plus_months(count).days();
  calendar::DateTime moved = calendar::DateTime::of(time);
  moved.date = moved.date.plus_months(count);
  return moved.micros();
}

/// Arithmetic with a time or an interval on either side. The second operand is negated first for subtraction.
Typed bind_times(Binding& call, bool subtracts) {
  std::vector<Typed>& operands = call.arguments;
  if (!subtracts && !call.type(0).is_time() && !call.type(1).is_interval()) std::swap(operands[0], operands[1]);
  if (call.type(0).is_text() || call.type(0).is_void()) call.convert(0, Kind::Timestamp);
  const Type left = call.type(0);
  const Type right = call.type(1);
  if (right.is_void()) return null_of(left);
  if (subtracts && left.is_time() && (right.is_time() || right.is_text())) {
    convert_all(operands, std::max(left.kind, Kind::Timestamp), call.dialect);
    return call_kernel("$add", {operands[0], call_kernel("$negate", {operands[1]}, Kind::DayTimeInterval)},
                       Kind::DayTimeInterval);
  }
  const bool adds_days = left.kind == Kind::Date && right.is_integer();
  if (!adds_days && !(right.is_interval() && (left.is_time() || left == right))) {
    call.refuse(fmt::format("cannot take ({}, {})", left.name(), right.name()));
  }
  if (subtracts) operands[1] = call_kernel("$negate", {operands[1]}, adds_days ? Type(Kind::BigInt) : right);
  if (left.is_time() && right.kind == Kind::YearMonthInterval) return call_kernel("$add_months", operands, left);
  if (left.kind == Kind::Date && !adds_days) call.convert(0, Kind::Timestamp);
  return call_kernel("$add", operands, call.type(0));
}

template <Operation kOperation>
Overload numbers_or_times() {
  Overload overload = numbers<kOperation>();
  overload.signature = "(primitive a, primitive b) -> any";
  overload.bind = [](Binding& call) {
    const bool has_time = std::ranges::any_of(
        call.arguments, [](const Typed& operand) { return operand.type.is_time() || operand.type.is_interval(); });
    return has_time ? bind_times(call, kOperation == Operation::Subtract) : bind_numbers<kOperation>(call);
  };
  return overload;
}

int64_t add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) throw integer_overflow(fmt::format("{} + {}", a, b), Kind::BigInt);
  return sum;
}

int64_t negate(int64_t number) {
  if (number == INT64_MIN) throw integer_overflow(fmt::format("-({})", number), Kind::BigInt);
  return -number;
}

int64_t whole_quotient(int64_t a, int64_t b) {
  if (b == 0) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} DIV 0 has no result", a),
                Hint{"write a DIV nullif(b, 0) to get NULL"});
  }
  return b == -1 ? negate(a) : a / b;
}

Value negate_constant(const Value& value, const Type& type) {
  if (type.kind == Kind::Decimal) return Value::of_unscaled(-value.unscaled());
  if (type.is_floating()) return Value::of_real(-value.real());
  return convert_value(Value::of_integer(negate(value.integer())), Kind::BigInt,
                       type.is_interval() ? Kind::BigInt : type, {});
}

Typed bind_sign(Binding& call) {
  if (call.type(0).is_text() || call.type(0).is_void()) call.convert(0, Kind::Double);
  const Typed& operand = call.arguments[0];
  if (!operand.type.is_numeric() && !operand.type.is_interval()) call.refuse("cannot take " + operand.type.name());
  if (call.name == "positive") return operand;
  Typed result = operand.constant ? call.kernel(operand.type) : call.sql("(-{})", operand.type);
  result.literal = operand.literal;
  return result;
}

Typed bind_pmod(Binding& pmod) {
  const Typed divisor = pmod.arguments[1];
  const Typed remainder = call("%", pmod.arguments, pmod.dialect);
  const Type type = remainder.type.kind == Kind::Decimal ? meet_narrowly(pmod.arguments) : remainder.type;
  pmod.arguments = {remainder, divisor};
  convert_all(pmod.arguments, type, pmod.dialect);
  return pmod.kernel(type);
}

/// Moves a remainder to the divisor's side of zero.
template <typename Number>
Number with_divisors_sign(Number rest, Number by) {
  if constexpr (std::is_same_v<Number, Decimal>) {
    return {with_divisors_sign(rest.unscaled, by.unscaled), rest.scale};
  } else {
    // Adding zero turns -0.0 into 0.0.
    return rest + (rest != 0 && (rest < 0) != (by < 0) ? by : 0);
  }
}

void pmod_kernel(Arguments arguments, formats::ColumnWriter& result, std::size_t rows) {
  if (result.type().is_floating()) return rowwise<with_divisors_sign<double>>()(arguments, result, rows);
  if (result.type().is_integer()) return rowwise<with_divisors_sign<int64_t>>()(arguments, result, rows);
  rowwise<with_divisors_sign<Decimal>>()(arguments, result, rows);
}

Function bitwise(std::string_view name, std::string_view summary, std::string_view sql) {
  return {name, summary, {{"(int a, int b) -> number", [sql](Binding& call) {
                             convert_all(call.arguments, meet(call.arguments), call.dialect);
                             return call.sql(sql, call.type(0));
                           }}}};
}

/// Java shifts a BIGINT in 64 bits and the other integers in 32, and takes the distance modulo that.
template <typename Shift>
Function shift(std::string_view name, std::string_view summary, Shift by) {
  const auto bind = [](Binding& call) { return call.kernel(std::max(call.type(0).kind, Kind::Int)); };
  return {name,
          summary,
          {{"(int a, int bits) -> number", bind, rowwise([by](int64_t a, int64_t bits, const Type& type) -> int64_t {
              if (type.kind == Kind::BigInt) return by(a, bits & 63);
              return by(static_cast<std::int32_t>(a), bits & 31);
            })}}};
}

template <typename Signed>
auto as_unsigned(Signed number) {
  return static_cast<std::make_unsigned_t<Signed>>(number);
}

}  // namespace

Functions arithmetic_operators() {
  return {
      {"+", "Adds numbers, intervals, an interval to a time, or days to a date.", {numbers_or_times<Operation::Add>()}},
      {"-", "Subtracts numbers, times or intervals.", {numbers_or_times<Operation::Subtract>()}},
      {"*", "Multiplies.", {numbers<Operation::Multiply>()}},
      {"/", "Divides. Integers give a DOUBLE, and a zero divisor gives NULL.", {numbers<Operation::Divide>()}},
      {"% mod", "The remainder, with the sign of `a`. A zero divisor gives NULL.", {numbers<Operation::Remainder>()}},
      {"pmod",
       "The remainder, with the sign of `b`.",
       {{"(primitive a, primitive b) -> number", repeating(2, bind_pmod), Kernel(pmod_kernel)}}},
      {"div", "Divides integers, dropping the fraction.", {{"(int a, int b) -> bigint", rowwise<whole_quotient>()}}},
      {"negative positive", "`-a` and `+a`.", {{"(primitive a) -> number", bind_sign, rowwise(negate_constant)}}},
      bitwise("&", "Bitwise AND.", "({} & {})"),
      bitwise("|", "Bitwise OR.", "({} | {})"),
      bitwise("^", "Bitwise XOR.", "xor({}, {})"),
      {"~", "Bitwise NOT.", {{"(int a) -> same", native("(~{})")}}},
      shift("shiftleft", "Shifts left.",
            [](auto a, int64_t bits) { return static_cast<decltype(a)>(as_unsigned(a) << bits); }),
      shift("shiftright", "Shifts right, keeping the sign.", [](auto a, int64_t bits) { return a >> bits; }),
      shift("shiftrightunsigned", "Shifts right, filling with zeros.",
            [](auto a, int64_t bits) { return static_cast<decltype(a)>(as_unsigned(a) >> bits); }),
      {"$add", "", {{"(any a, any b) -> any", rowwise<add>()}}},
      {"$negate", "", {{"(any a) -> any", rowwise<negate>()}}},
      {"$add_months", "", {{"(any time, any months) -> same", rowwise(plus_months)}}},
  };
}

}  // namespace dipper::engine
