// Each shortcut for text and numbers, against the general way.
#include <fmt/format.h>
#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <cmath>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "common/types/round_real.h"
#include "formats/text/regex.h"
#include "support.h"

namespace dipper {
namespace {

std::string text_of_pieces(const std::vector<std::string>& pieces) {
  std::string text;
  for (int count = *rc::gen::inRange(0, 30); count > 0; --count) text += *rc::gen::elementOf(pieces);
  return text;
}

std::string as_utf8(const icu::UnicodeString& characters) {
  std::string text;
  return characters.toUTF8String(text);
}

TEST(Utf8, WorkOnWordsAgreesWithIcu) {
  const std::vector<std::string> ascii{"@", "A", "Z", "[", "`", "a", "z", "{", " ", "\x7F"};
  std::vector<std::string> any = ascii;
  any.insert(any.end(), {"é", "ΐ", "İ", "ß", "Σ", "漢", "😀", "\uFFFD", "\x80", "\xE6\xBC", "\xED\xA0\x80", "\xFF"});
  test::expect_property(2000, [&](bool is_ascii) {
    const std::string bytes = text_of_pieces(is_ascii ? ascii : any);
    const auto characters = icu::UnicodeString::fromUTF8(bytes);
    const std::string text = utf8::repair(bytes);
    RC_ASSERT(text == as_utf8(characters));
    RC_ASSERT(std::cmp_equal(utf8::length(text), characters.countChar32()));
    const int kept = *rc::gen::inRange(0, 35);
    RC_ASSERT(std::string(utf8::prefix(text, kept)) ==
              as_utf8(characters.tempSubString(0, characters.moveIndex32(0, kept))));
    RC_ASSERT(lower(bytes) == as_utf8(icu::UnicodeString(characters).toLower(icu::Locale::getRoot())));
    RC_ASSERT(upper(bytes) == as_utf8(icu::UnicodeString(characters).toUpper(icu::Locale::getRoot())));
  });
}

template <typename Real>
void check_rounding(Real near, int places) {
  for (const Real number : {near, std::nextafter(near, Real{0}), std::nextafter(near, near * 2)}) {
    const Decimal printed = Decimal::parse(fmt::to_string(number)).value_or(Decimal());
    for (const Rounding rounding : {Rounding::HalfUp, Rounding::HalfEven, Rounding::Down}) {
      const auto digits = rounded_digits(number, places, rounding);
      RC_ASSERT(static_cast<bool>(!digits || printed.fit(38, places, rounding) == *digits));
    }
  }
}

TEST(Rounding, ComparingWithBoundariesAgreesWithPrinting) {
  EXPECT_EQ(rounded_digits(1.005, 2, Rounding::HalfUp), 101);
  EXPECT_EQ(rounded_digits(NAN, 2, Rounding::HalfUp), std::nullopt);
  test::expect_property(20'000, [] {
    const auto random = *rc::gen::resize(100, rc::gen::arbitrary<std::int64_t>());
    // With more places, a Decimal could not hold all the digits of the smallest numbers.
    const int places = *rc::gen::resize(100, rc::gen::inRange(0, 21));
    const std::int64_t digits = random >> *rc::gen::resize(100, rc::gen::inRange(14, 64));
    const std::string written = fmt::format("{}{}e-{}", digits, random % 2 == 0 ? 5 : 0, places + 1);
    check_rounding(parse_number<double>(written).value_or(0), places);
    check_rounding(parse_number<float>(written).value_or(0), places);
  });
}

TEST(Regex, ALiteralMatchesAsTheSameTextInAGroupDoes) {
  test::expect_property(1000, [] {
    const std::vector<std::string> parts{"a", "aa", "é", "\\.", "\\|", "\\\\", " ", "\n", "-", ".", "\\d", "a*"};
    const std::string pattern =
        *rc::gen::elementOf(parts) + (*rc::gen::arbitrary<bool>() ? *rc::gen::elementOf(parts) : "");
    const std::string text = text_of_pieces({"a", "é", ".", "|", "\\", " ", "\r\n", "-", "1"});
    formats::Regex literal(pattern);
    formats::Regex general("(?:" + pattern + ")");
    RC_ASSERT(literal.replace_all(text, "<$0>") == general.replace_all(text, "<$0>"));
  });
}

}  // namespace
}  // namespace dipper
