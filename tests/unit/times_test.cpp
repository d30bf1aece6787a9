// Dates and times against the standard library's calendar, and against ICU's zones and patterns.
#include "formats/text/times.h"

#include <unicode/basictz.h>
#include <unicode/smpdtfmt.h>
#include <unicode/tztrans.h>

#include <chrono>

#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "formats/text/date_pattern.h"
#include "formats/text/date_printer.h"
#include "support.h"

namespace dipper::formats {
namespace {

using calendar::Date;
using calendar::DateTime;
using calendar::kMicrosPerMilli;

std::unique_ptr<icu::BasicTimeZone> icu_zone(const char* name) {
  return std::unique_ptr<icu::BasicTimeZone>(dynamic_cast<icu::BasicTimeZone*>(icu::TimeZone::createTimeZone(name)));
}

UDate icu_time(std::int64_t micros) { return static_cast<UDate>(calendar::floor_div(micros, kMicrosPerMilli)); }

std::int64_t random_time(std::mt19937_64& random, int first_year, int end_year) {
  return std::uniform_int_distribution(DateTime{{first_year}}.micros(), DateTime{{end_year}}.micros() - 1)(random);
}

TEST(Calendar, AgreesWithTheStandardLibraryOnEveryDayOfManyCycles) {
  constexpr std::int64_t kCycle = 146'097;
  for (std::int64_t days = 0; days < kCycle; ++days) {
    const std::chrono::year_month_day wanted{std::chrono::sys_days(std::chrono::days(days))};
    const auto last = static_cast<unsigned>((wanted.year() / wanted.month() / std::chrono::last).day());
    for (const int cycles : {-15'000, -6, -5, -1, 0, 20, 15'000}) {
      const Date date = Date::of(days + (cycles * kCycle));
      ASSERT_TRUE(date.year == static_cast<int>(wanted.year()) + (400 * cycles) &&
                  std::chrono::month(date.month) == wanted.month() && std::chrono::day(date.day) == wanted.day() &&
                  date.days() == days + (cycles * kCycle) && std::cmp_equal(date.days_in_month(), last))
          << days << " " << cycles;
    }
  }
}

TEST(Zones, EveryZoneHasTheOffsetsOfIcuAroundEveryChange) {
  UErrorCode status = U_ZERO_ERROR;
  std::mt19937_64 random(test::seed());
  const std::unique_ptr<icu::StringEnumeration> names(icu::TimeZone::createEnumeration(status));
  while (const char* name = names->next(nullptr, status)) {
    const auto rules = icu_zone(name);
    const TimeZone zone = TimeZone::named(name);
    const auto check = [&](std::int64_t time) {
      std::array<std::int32_t, 4> parts{};
      rules->getOffset(icu_time(time), /*local=*/0, parts[0], parts[1], status);
      rules->getOffsetFromLocal(icu_time(time), UCAL_TZ_LOCAL_FORMER, UCAL_TZ_LOCAL_FORMER, parts[2], parts[3], status);
      ASSERT_EQ(zone.to_local(time) - time, (parts[0] + parts[1]) * kMicrosPerMilli) << name << " " << time;
      ASSERT_EQ(time - zone.to_instant(time), (parts[2] + parts[3]) * kMicrosPerMilli) << name << " " << time;
    };
    for (int round = 0; round < 200; ++round) check(random_time(random, 1850, 2250));
    icu::TimeZoneTransition change;
    for (UDate at = icu_time(DateTime{{1850}}.micros());
         at < icu_time(DateTime{{2200}}.micros()) && rules->getNextTransition(at, 0, change) != 0;) {
      at = change.getTime();
      const std::int64_t instant = static_cast<std::int64_t>(at) * kMicrosPerMilli;
      for (const std::int64_t edge : {instant, zone.to_local(instant - 1) + 1, zone.to_local(instant)}) {
        check(edge - 1);
        check(edge);
      }
    }
    if (HasFailure()) return;
  }
}

TEST(Patterns, PrintAsIcuDoesAndReadBack) {
  std::mt19937_64 random(test::seed());
  // The letters that mean the same in ICU as in java.time. The first patterns fix an instant.
  const std::vector<const char*> patterns{"yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
                                          "EEEE, MMMM d, yyyy 'at' h:m:s.SSS a Z",
                                          "EEE ddMMMyyyy kk.mm.ss SSS xx",
                                          "yyyyDDD KK:mm:ss.SSSa VV",
                                          "''yy G Q QQ QQQ QQQQ MMMMM EEEEE e w ww W YYYY A D M H S SS",
                                          "X x xxx O OOOO ZZZZ ZZZZZ"};
  constexpr std::size_t kExact = 4;
  for (const char* name : {"America/Los_Angeles", "Asia/Kolkata", "Europe/London", "America/St_Johns"}) {
    const TimeZone zone = TimeZone::named(name);
    for (std::size_t index = 0; index < patterns.size(); ++index) {
      UErrorCode status = U_ZERO_ERROR;
      icu::SimpleDateFormat peer(patterns[index], icu::Locale::getUS(), status);
      peer.setTimeZone(*icu_zone(name));
      DatePrinter printer(patterns[index]);
      const DatePattern pattern(patterns[index]);
      for (int round = 0; round < 300; ++round) {
        const std::int64_t instant = random_time(random, 1950, 2300) / kMicrosPerMilli * kMicrosPerMilli;
        // ICU spells a zero offset from GMT in its own way, and a region cannot tell a repeated hour apart.
        if (zone.to_local(instant) == instant && index + 1 == patterns.size()) continue;
        if (zone.to_instant(zone.to_local(instant)) != instant) continue;
        icu::UnicodeString printed;
        std::string wanted;
        peer.format(icu_time(instant), printed).toUTF8String(wanted);
        ASSERT_EQ(printer.print(instant, zone), wanted);
        if (index >= kExact) continue;
        const std::string text = index == 1 ? upper(wanted) : wanted;
        ASSERT_EQ(pattern.parse(text).value_or(DatePattern::Parsed()).time.instant({}), instant) << text;
      }
    }
  }
}

TEST(TimeTexts, YearsOfAnyLengthPrintWithTheirSign) {
  EXPECT_EQ(date_text(Date{0, 2, 29}.days()), "0000-02-29");
  EXPECT_EQ(date_text(Date{-1, 12, 31}.days()), "-0001-12-31");
  EXPECT_EQ(date_text(Date{10'000, 1, 1}.days()), "+10000-01-01");
  EXPECT_EQ(date_text(INT32_MIN), "-5877641-06-23");
  EXPECT_EQ(timestamp_text(INT64_MIN), "-290308-12-21 19:59:05.224192");
  EXPECT_EQ(timestamp_text(-100'000), "1969-12-31 23:59:59.9");
  EXPECT_EQ(DatePrinter("u uuuu yyyy yyyyyyyyy").print(DateTime{{-12'345}}.micros()), "-12345 -12345 +12346 000012346");
}

TEST(TimeTexts, TheUsualSpellingReadsAsTheSameTimeDoesWithAShortMonth) {
  // A month of one digit keeps a text from the reader of the usual spelling.
  const std::vector<std::string> texts{"2024-02-29 23:59:59.999999999", "1900-02-28T00:00:00Z",
                                       "0001-09-30 10:11:12+05:30", "9999-01-31 19:09:09.1 Europe/Oslo", "2023-04-30"};
  test::Mutator mutator(texts);
  const auto instant = [](const std::optional<WrittenTime>& time) {
    return time ? std::optional(time->instant({})) : std::nullopt;
  };
  for (int round = 0; round < 40'000; ++round) {
    std::string text = texts[mutator.below(texts.size())];
    if (round % 2 == 0) text = mutator.mutate(text);
    if (text.size() < 8) continue;
    text[mutator.below(text.size())] = "0123456789/:.- T\xB0"[mutator.below(17)];
    if (text.find('-') != 4 || text[5] != '0' || !is_digit(text[6]) || text[7] != '-') continue;
    const std::string shorter = std::string(text).erase(5, 1);
    ASSERT_EQ(parse_date(text), parse_date(shorter)) << text;
    ASSERT_EQ(instant(parse_time(text)), instant(parse_time(shorter))) << text;
    ASSERT_EQ(parse_timestamp(text), parse_timestamp(shorter)) << text;
    if (parse_plain_time(text)) {
      ASSERT_EQ(parse_plain_time(text), parse_timestamp(shorter)) << text;
    }
  }
}

}  // namespace
}  // namespace dipper::formats
