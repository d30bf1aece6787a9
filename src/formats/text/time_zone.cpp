#include "formats/text/time_zone.h"

#include <fmt/format.h>
#include <unicode/basictz.h>
#include <unicode/locid.h>

#include "common/error.h"
#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "formats/text/scanner.h"

namespace dipper::formats {

using calendar::kMicrosPerMilli;

struct TimeZone::Rules {
  std::unique_ptr<const icu::BasicTimeZone> zone;
};

namespace {

UDate to_icu(std::int64_t micros) { return static_cast<UDate>(calendar::floor_div(micros, kMicrosPerMilli)); }

/// The offset in force at an instant, in milliseconds.
struct Offsets {
  std::int32_t standard = 0;
  std::int32_t summer = 0;

  Offsets() = default;
  Offsets(const icu::TimeZone& zone, std::int64_t instant) {
    UErrorCode status = U_ZERO_ERROR;
    zone.getOffset(to_icu(instant), /*local=*/0, standard, summer, status);
  }
  [[nodiscard]] std::int64_t micros() const { return (standard + summer) * kMicrosPerMilli; }
};

}  // namespace

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  TimeZone result;
  result.name_ = name;
  Scanner scanner(name);
  const bool prefixed = scanner.accept("UTC") || scanner.accept("GMT");
  if (prefixed && scanner.done()) return result;
  if (const auto offset = scanner.offset(); offset && scanner.done()) {
    result.fixed_offset_ = *offset;
    return result;
  }
  std::unique_ptr<const icu::BasicTimeZone> zone(
      dynamic_cast<icu::BasicTimeZone*>(icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(name))));
  if (!zone || *zone == icu::TimeZone::getUnknown()) return std::nullopt;
  result.rules_ = std::make_shared<Rules>(Rules{std::move(zone)});
  return result;
}

TimeZone TimeZone::named(std::string_view name) {
  if (auto zone = find(name)) return *zone;
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} is not a time zone", excerpt(name)),
              Hint{"use a region such as Europe/Oslo, or an offset such as +01:00"});
}

TimeZone TimeZone::local() {
  icu::UnicodeString id;
  std::string name;
  std::unique_ptr<icu::TimeZone>(icu::TimeZone::detectHostTimeZone())->getID(id).toUTF8String(name);
  return name == "Etc/UTC" ? TimeZone() : find(name).value_or(TimeZone());
}

std::string TimeZone::display_name(std::int64_t instant, bool full) const {
  if (!rules_) return name_;
  const auto summer = static_cast<UBool>(Offsets(*rules_->zone, instant).summer != 0);
  std::string name;
  // Each English locale abbreviates only the zones that its readers know.
  for (const char* locale : {"en_US", "en_GB", "en_AU", "en_IN", "ja"}) {
    icu::UnicodeString text;
    name.clear();
    rules_->zone->getDisplayName(summer, full ? icu::TimeZone::LONG : icu::TimeZone::SHORT, locale, text)
        .toUTF8String(name);
    if (full || name.find_first_of("+-") == std::string::npos) break;
  }
  return name;
}

std::int64_t TimeZone::to_local(std::int64_t instant) const {
  return instant + (rules_ ? Offsets(*rules_->zone, instant).micros() : fixed_offset_);
}

std::int64_t TimeZone::to_instant(std::int64_t local) const {
  if (!rules_) return local - fixed_offset_;
  Offsets offsets;
  UErrorCode status = U_ZERO_ERROR;
  rules_->zone->getOffsetFromLocal(to_icu(local), UCAL_TZ_LOCAL_FORMER, UCAL_TZ_LOCAL_FORMER, offsets.standard,
                                   offsets.summer, status);
  return local - offsets.micros();
}

}  // namespace dipper::formats
