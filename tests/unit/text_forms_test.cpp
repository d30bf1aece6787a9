#include <bit>
#include <cmath>

#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "formats/text/base64.h"
#include "formats/text/date_pattern.h"
#include "formats/text/date_printer.h"
#include "formats/text/numbers.h"
#include "formats/text/times.h"
#include "support.h"

namespace dipper::formats {
namespace {

TEST(Numbers, EveryDoubleAndFloatReadsBackFromItsText) {
  test::expect_property(5000, [] {
    const auto bits = *rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>());
    for (const double number :
         {std::bit_cast<double>(bits), static_cast<double>(static_cast<std::int64_t>(bits) >> (bits % 64))}) {
      if (std::isnan(number)) continue;
      RC_ASSERT(parse_double(double_text(number)) == number);
      RC_ASSERT(parse_float(float_text(static_cast<float>(number))) == static_cast<float>(number));
    }
  });
}

TEST(Hex, BytesReadBackFromTheirDigitsInEitherCase) {
  EXPECT_EQ(to_hex(std::string("\x00\x9F\xFF", 3)), "009fff");
  for (const char* bad : {"0", "0g", "-1", "+1", " 1", "0x"}) EXPECT_EQ(from_hex(bad), std::nullopt) << bad;
  test::expect_property(500, [](const std::string& bytes) {
    RC_ASSERT(from_hex(to_hex(bytes)) == bytes);
    RC_ASSERT(from_hex(upper(to_hex(bytes))) == bytes);
  });
}

TEST(Decimals, EveryDecimalReadsBackFromItsText) {
  test::expect_property(2000, [](std::int64_t high, std::int32_t low) {
    const Decimal number{(Int128{high} * 1'000'000'000) + low, *rc::gen::inRange(0, 39)};
    RC_ASSERT(static_cast<bool>(Decimal::parse(number.to_string()).value_or(Decimal()).fit(38, number.scale) ==
                                number.unscaled));
  });
}

TEST(Times, EveryTimeReadsBackFromItsTextAndFromAPattern) {
  constexpr std::string_view kPattern = "EEE dd MMM yyyy hh:mm:ss.SSSSSS a XXX";
  const DatePattern pattern(kPattern);
  DatePrinter printer(kPattern);
  const TimeZone zone = TimeZone::named("Australia/Lord_Howe");
  test::expect_property(2000, [&] {
    const auto micros = *rc::gen::resize(
        100, rc::gen::inRange(calendar::DateTime{{1900}}.micros(), calendar::DateTime{{9999}}.micros()));
    RC_ASSERT(parse_time(timestamp_text(micros)).value_or(WrittenTime()).local == micros);
    RC_ASSERT(parse_date(date_text(calendar::day_of(micros))) == calendar::day_of(micros));
    RC_ASSERT(parse_day_time(day_time_text(micros)) == micros);
    RC_ASSERT(pattern.parse(printer.print(micros, zone)).value_or(DatePattern::Parsed()).time.instant({}) == micros);
  });
}

TEST(Base64, AnyBytesReadBack) {
  test::expect_property(500, [](const std::string& bytes) { RC_ASSERT(decode_base64(encode_base64(bytes)) == bytes); });
}

}  // namespace
}  // namespace dipper::formats
