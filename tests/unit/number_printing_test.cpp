#include "formats/text/number_printing.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <random>

#include "formats/text/numbers.h"
#include "support.h"

namespace dipper::formats {
namespace {

/// Java's layout of the standard library's shortest digits.
template <typename Real>
std::string laid_out_by_hand(Real number) {
  std::array<char, 40> room{};
  const bool is_plain = std::abs(number) >= static_cast<Real>(1e-3) && std::abs(number) < 1e7;
  const auto form = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string text(room.data(), std::to_chars(room.data(), room.data() + room.size(), number, form).ptr);
  const std::size_t mark = text.find('e');
  const std::string digits = text.substr(0, mark) + (text.find('.') == std::string::npos ? ".0" : "");
  return is_plain ? digits : fmt::format("{}E{}", digits, std::stoi(text.substr(mark + 1)));
}

/// Zero, the smallest number and large whole numbers have rules of their own.
template <typename Real>
bool has_shortest_digits(Real number) {
  const Real size = std::abs(number);
  const bool is_large_whole = size >= std::ldexp(1.0, std::numeric_limits<Real>::digits) && size < 0x1p63;
  return std::isfinite(size) && size > std::numeric_limits<Real>::denorm_min() && !is_large_whole;
}

TEST(NumberPrinting, RealsHaveTheShortestDigitsInJavasLayout) {
  std::mt19937_64 random(28);  // NOLINT(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp)
  for (int round = 0; round < 100'000; ++round) {
    const std::uint64_t bits = random();
    const double few_digits = static_cast<double>(bits >> (bits % 64)) / std::pow(10.0, random() % 24);
    const double power_of_two = std::ldexp(1.0, (round % 2100) - 1075);
    for (const double number : {std::bit_cast<double>(bits), few_digits, -few_digits, power_of_two}) {
      if (has_shortest_digits(number)) {
        ASSERT_EQ(double_text(number), laid_out_by_hand(number));
      }
    }
    for (const float number : {std::bit_cast<float>(static_cast<std::uint32_t>(bits)), static_cast<float>(few_digits),
                               std::ldexp(1.0F, (round % 280) - 150)}) {
      if (has_shortest_digits(number)) {
        ASSERT_EQ(float_text(number), laid_out_by_hand(number));
      }
    }
  }
}

TEST(NumberPrinting, TheEdgesAreAsJavaDocumentsThem) {
  EXPECT_EQ(double_text(std::numeric_limits<double>::denorm_min()), "4.9E-324");
  EXPECT_EQ(double_text(std::numeric_limits<double>::max()), "1.7976931348623157E308");
  EXPECT_EQ(float_text(std::numeric_limits<float>::denorm_min()), "1.4E-45");
  EXPECT_EQ(float_text(std::numeric_limits<float>::max()), "3.4028235E38");
  EXPECT_EQ(double_text(-0.0), "-0.0");
  EXPECT_EQ(double_text(-HUGE_VAL), "-Infinity");
  EXPECT_EQ(double_text(-std::nan("")), "NaN");
  EXPECT_EQ(double_text(0.001), "0.001");
  EXPECT_EQ(double_text(1e7), "1.0E7");
}

TEST(NumberPrinting, DecimalsKeepEveryDigitOfTheirScale) {
  std::mt19937_64 random(28);  // NOLINT(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp)
  for (int round = 0; round < 50'000; ++round) {
    const Int128 limit = power_of_ten(round % 39);
    const Int128 magnitude = round % 7 == 0 ? limit - 1 : ((Int128{random() / 2} << 64) | random()) % limit;
    const int scale = static_cast<int>(random() % 39);
    const bool is_negative = magnitude > 0 && round % 2 == 0;
    std::string expected = fmt::format("{}{:0{}}", is_negative ? "-" : "", magnitude, scale + 1);
    if (scale > 0) expected.insert(expected.size() - scale, ".");
    std::array<char, kScalarRoom> room{};
    ASSERT_EQ(std::string(room.data(), write_decimal(room.data(), {is_negative ? -magnitude : magnitude, scale})),
              expected);
  }
}

}  // namespace
}  // namespace dipper::formats
