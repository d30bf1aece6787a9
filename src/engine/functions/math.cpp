// Functions of numbers, other than rounding.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numbers>

#include "common/error.h"
#include "common/strings/text.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"

namespace dipper::engine {
namespace {

using std::int64_t;

Function real(std::string_view names, std::string_view summary, double (*function)(double)) {
  return {names, summary, {infallible({"(double x) -> double", rowwise(function)})}};
}

Overload logarithm(double (*function)(double)) {
  return infallible(
      {"(double x) -> double", rowwise([function](double x) { return only_if(!(x <= 0), function(x)); })});
}

Function fixed(std::string_view name, std::string_view summary, double number) {
  return {name,
          summary,
          {{"() -> double", [number](Binding& /*call*/) { return constant(Value::of_real(number), Kind::Double); }}}};
}

/// The library's root can be one digit off, even for a cube. One step of Newton's method in more digits mends that.
double cube_root(double x) {
  const long double root = std::cbrt(x);
  return static_cast<double>(std::isnormal(root) ? root - (((root * root * root) - x) / (3 * root * root)) : root);
}

std::optional<int64_t> factorial(int64_t n) {
  if (n < 0 || n > 20) return std::nullopt;
  int64_t product = 1;
  for (; n > 1; --n) product *= n;
  return product;
}

/// Reads digits up to the first that is not one, as an unsigned 64-bit number that sticks at its limit.
std::optional<std::string> convert_base(std::string_view text, int64_t from, int64_t to) {
  const auto is_base = [](int64_t base) { return base >= 2 && base <= 36; };
  if (text.empty() || !is_base(from) || !(is_base(to) || (to < 0 && is_base(0 - std::max<int64_t>(to, -99))))) {
    return std::nullopt;
  }
  bool negative = text.starts_with('-');
  std::uint64_t number = 0;
  const char* first = text.data() + (negative ? 1 : 0);
  if (std::from_chars(first, text.data() + text.size(), number, static_cast<int>(from)).ec ==
      std::errc::result_out_of_range) {
    number = UINT64_MAX;
  }
  const bool high = number > INT64_MAX;
  if (negative && to > 0) number = high ? UINT64_MAX : 0 - number;
  if (high && to < 0) {
    number = 0 - number;
    negative = true;
  }
  std::array<char, 64> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number, static_cast<int>(std::abs(to))).ptr;
  return (negative && to < 0 ? "-" : "") + upper({digits.data(), end});
}

int64_t width_bucket(double x, double from, double to, int64_t buckets) {
  if (buckets <= 0 || buckets >= INT32_MAX || from == to) {
    throw Error(ErrorCode::InvalidArgument, "width_bucket needs a positive number of buckets, and two different ends");
  }
  const double bucket = std::floor(static_cast<double>(buckets) * (x - from) / (to - from)) + 1;
  return bucket > 0 ? static_cast<int64_t>(std::min(bucket, static_cast<double>(buckets + 1))) : 0;
}

/// The sequence of `java.util.Random`, which its documentation fixes.
class SeededRandom {
 public:
  double operator()(std::optional<int64_t> seed) {
    if (!started_) state_ = static_cast<std::uint64_t>(seed.value_or(0)) ^ kMultiplier;
    started_ = true;
    const std::uint64_t high = next(26);
    return static_cast<double>((high << 27) + next(27)) * 0x1p-53;
  }

 private:
  static constexpr std::uint64_t kMultiplier = 0x5DEECE66D;

  std::uint64_t next(int bits) {
    state_ = ((state_ * kMultiplier) + 11) & ((std::uint64_t{1} << 48) - 1);
    return state_ >> (48 - bits);
  }

  bool started_ = false;
  std::uint64_t state_ = 0;
};

Typed bind_abs(Binding& call) {
  const Type& type = call.type(0);
  if (type.kind < Kind::Int) call.convert(0, Kind::Int);
  if (type.kind == Kind::Float) call.convert(0, Kind::Double);
  return with_stated_type(call.sql("abs({})", type));
}

}  // namespace

Functions math_functions() {
  using std::numbers::pi;
  return {
      {"abs", "The absolute value.", {{"(number x) -> number", bind_abs}, {"(double x) -> double", native("abs({})")}}},
      {"sign",
       "-1, 0 or 1.",
       {{"(decimal x) -> int", native("CAST(sign({}) AS int)")},
        {"(double x) -> double", rowwise([](double x) { return x == 0 ? 0.0 : std::copysign(1.0, x); })}}},
      {"sqrt", "The square root, or NULL below 0.", {infallible({"(double x) -> double", rowwise([](double x) {
                                                                   return x < 0 ? std::nullopt
                                                                                : std::optional(std::sqrt(x));
                                                                 })})}},
      real("cbrt", "The cube root.", cube_root),
      real("exp", "e to the power `x`.", std::exp),
      {"pow power",
       "`x` to the power `y`.",
       {{"(double x, double y) -> double", rowwise([](double x, double y) { return std::pow(x, y); })}}},
      {"ln", "The natural logarithm, or NULL unless `x` is positive.", {logarithm(std::log)}},
      {"log10", "The logarithm to base 10.", {logarithm(std::log10)}},
      {"log2", "The logarithm to base 2.", {logarithm([](double x) { return std::log(x) / std::numbers::ln2; })}},
      {"log",
       "The natural logarithm, or that to a base above 1.",
       {logarithm(std::log), {"(double base, double x) -> double", rowwise([](double base, double x) {
                                return only_if(base > 1 && x > 0, std::log(x) / std::log(base));
                              })}}},
      real("sin", "The sine of an angle in radians.", std::sin),
      real("cos", "The cosine.", std::cos),
      real("tan", "The tangent.", std::tan),
      real("asin", "The arc sine.", std::asin),
      real("acos", "The arc cosine.", std::acos),
      real("atan", "The arc tangent.", std::atan),
      real("sinh", "The hyperbolic sine.", std::sinh),
      real("cosh", "The hyperbolic cosine.", std::cosh),
      real("tanh", "The hyperbolic tangent.", std::tanh),
      real("degrees", "Radians as degrees.", [](double x) { return x * (180 / pi); }),
      real("radians", "Degrees as radians.", [](double x) { return x * (pi / 180); }),
      fixed("pi", "The constant pi.", pi),
      fixed("e", "The constant e.", std::numbers::e),
      {"factorial", "The factorial, or NULL outside 0 to 20.", {{"(int n) -> bigint", rowwise(factorial)}}},
      {"bin",
       "The binary digits of a 64-bit integer.",
       {{"(int n) -> string", rowwise([](int64_t n) { return fmt::format("{:b}", static_cast<std::uint64_t>(n)); })}}},
      {"conv",
       "Digits in another base, from 2 to 36. A negative `to` keeps the sign.",
       {{"(string digits, int from, int to) -> string", rowwise(convert_base)}}},
      {"width_bucket",
       "Which of `n` equal buckets holds `x`: 0 before the first, `n` + 1 after the last.",
       {{"(double x, double from, double to, int n) -> int", rowwise(width_bucket)}}},
      {"rand",
       "A random number from 0 up to 1. With a seed, each thread gives Java's sequence.",
       {{"() -> double", native("random()")}, {"(int seed) -> double", rowwise(SeededRandom())}},
       Function::Use::Volatile},
  };
}

}  // namespace dipper::engine
