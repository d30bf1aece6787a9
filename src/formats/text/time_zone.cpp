#include "formats/text/time_zone.h"

#include <fmt/format.h>
#include <unicode/basictz.h>
#include <unicode/locid.h>
#include <unicode/tztrans.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <vector>

#include "common/error.h"
#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "formats/text/scanner.h"

namespace dipper::formats {

using calendar::kMicrosPerMilli;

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

/// A zone's offset as a function of time, over the 285 years from 1900. A look-up takes constant time.
class OffsetTable {
 public:
  static constexpr int kSlotBits = 43;
  static constexpr std::int64_t kSlots = 1024;
  static constexpr std::int64_t kBegin = calendar::DateTime{{1900}}.micros();
  static constexpr std::int64_t kEnd = kBegin + (kSlots << kSlotBits);

  /// An offset, and the time at which the next one takes over.
  struct Period {
    std::int64_t end = 0;
    std::int64_t offset = 0;
  };

  OffsetTable() = default;
  /// The periods are in order, and the last has no end.
  explicit OffsetTable(std::vector<Period> periods) : periods_(std::move(periods)) {
    std::uint16_t period = 0;
    for (std::int64_t slot = 0; slot < kSlots; ++slot) {
      while (periods_[period].end <= kBegin + (slot << kSlotBits)) ++period;
      first_periods_.at(slot) = period;
    }
  }

  static bool covers(std::int64_t time) { return time >= kBegin && time < kEnd; }

  [[nodiscard]] std::int64_t at(std::int64_t time) const {
    const Period* period = &periods_[first_periods_[(time - kBegin) >> kSlotBits]];
    // A slot seldom holds two changes, so the first step takes no branch.
    period += period->end <= time ? 1 : 0;
    while (period->end <= time) ++period;
    return period->offset;
  }

 private:
  std::vector<Period> periods_;
  std::array<std::uint16_t, kSlots> first_periods_{};
};

std::string name_in_english(const icu::TimeZone& zone, bool summer, bool full) {
  std::string name;
  // Each English locale abbreviates only the zones that its readers know.
  for (const char* locale : {"en_US", "en_GB", "en_AU", "en_IN", "ja"}) {
    icu::UnicodeString text;
    name.clear();
    zone.getDisplayName(static_cast<UBool>(summer), full ? icu::TimeZone::LONG : icu::TimeZone::SHORT, locale, text)
        .toUTF8String(name);
    if (full || name.find_first_of("+-") == std::string::npos) break;
  }
  return name;
}

}  // namespace

/// ICU's rules for a zone, and tables of what they say.
struct TimeZone::Rules {
  explicit Rules(std::unique_ptr<const icu::BasicTimeZone> of) : zone(std::move(of)) {
    constexpr std::int64_t kMargin = 2 * calendar::kMicrosPerDay;
    std::vector<OffsetTable::Period> instants;
    std::vector<OffsetTable::Period> locals;
    std::int64_t time = OffsetTable::kBegin - kMargin;
    std::int64_t offset = Offsets(*zone, time).micros();
    icu::TimeZoneTransition change;
    while (time < OffsetTable::kEnd + kMargin && zone->getNextTransition(to_icu(time), /*inclusive=*/0, change) != 0) {
      time = static_cast<std::int64_t>(change.getTime()) * kMicrosPerMilli;
      const std::int64_t next = Offsets(*zone, time).micros();
      instants.push_back({time, offset});
      locals.push_back({time + std::max(offset, next), offset});
      offset = next;
    }
    instants.push_back({INT64_MAX, offset});
    locals.push_back({INT64_MAX, offset});
    by_instant = OffsetTable(std::move(instants));
    by_local_time = OffsetTable(std::move(locals));
  }

  /// Null for an unknown name. The process keeps the rules of a zone once it has built them.
  static std::shared_ptr<const Rules> named(std::string_view name) {
    // ICU has about 640 regions, but also takes offsets in any number of spellings.
    constexpr std::size_t kMaxKept = 1024;
    constexpr std::size_t kMaxKeptName = 64;
    static std::mutex mutex;
    static auto& kept = *new std::map<std::string, std::shared_ptr<const Rules>, std::less<>>;
    {
      const std::scoped_lock lock(mutex);
      if (const auto found = kept.find(name); found != kept.end()) return found->second;
    }
    std::unique_ptr<const icu::BasicTimeZone> zone(
        dynamic_cast<icu::BasicTimeZone*>(icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(name))));
    if (!zone || *zone == icu::TimeZone::getUnknown()) return nullptr;
    auto rules = std::make_shared<const Rules>(std::move(zone));
    const std::scoped_lock lock(mutex);
    if (kept.size() < kMaxKept && name.size() <= kMaxKeptName) kept.emplace(name, rules);
    return rules;
  }

  const std::string& display_name(bool summer, bool full) const {
    Name& name = names.at((summer ? 2 : 0) + (full ? 1 : 0));
    std::call_once(name.found, [&] { name.text = name_in_english(*zone, summer, full); });
    return name.text;
  }

  struct Name {
    std::once_flag found;
    std::string text;
  };

  std::unique_ptr<const icu::BasicTimeZone> zone;
  OffsetTable by_instant;
  OffsetTable by_local_time;
  mutable std::array<Name, 4> names;
};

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
  result.rules_ = Rules::named(name);
  return result.rules_ ? std::optional(std::move(result)) : std::nullopt;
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
  return rules_ ? rules_->display_name(Offsets(*rules_->zone, instant).summer != 0, full) : name_;
}

std::int64_t TimeZone::to_local(std::int64_t instant) const {
  if (!rules_) return instant + fixed_offset_;
  if (OffsetTable::covers(instant)) return instant + rules_->by_instant.at(instant);
  return instant + Offsets(*rules_->zone, instant).micros();
}

std::int64_t TimeZone::to_instant(std::int64_t local) const {
  if (!rules_) return local - fixed_offset_;
  if (OffsetTable::covers(local)) return local - rules_->by_local_time.at(local);
  Offsets offsets;
  UErrorCode status = U_ZERO_ERROR;
  rules_->zone->getOffsetFromLocal(to_icu(local), UCAL_TZ_LOCAL_FORMER, UCAL_TZ_LOCAL_FORMER, offsets.standard,
                                   offsets.summer, status);
  return local - offsets.micros();
}

}  // namespace dipper::formats
