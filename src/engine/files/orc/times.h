#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/types/calendar.h"
#include "engine/files/orc/messages.h"
#include "formats/text/julian_calendar.h"

namespace dipper::engine::duck::orcfile {

inline bool names_utc(std::string_view zone) {
  return zone == "UTC" || zone == "GMT" || zone == "Etc/UTC" || zone == "Etc/GMT";
}

/// Turns the timestamps of a stripe into the wall-clock times that their writer meant. Thread-safe.
class WriterClock {
 public:
  /// Java's older classes know no offset from before this time, and take the zone's present standard one.
  static constexpr std::int64_t k1900 = calendar::DateTime{{1900, 1, 1}}.micros();

  WriterClock(const formats::TimeZone& zone, bool is_julian)
      : zone_(zone),
        is_utc_(names_utc(zone.name())),
        is_julian_(is_julian),
        epoch_seconds_((kEpoch - zone.to_instant(kEpoch)) / calendar::kMicrosPerSecond),
        standard_offset_(std::min(zone.to_local(kWinter) - kWinter, zone.to_local(kSummer) - kSummer)) {}

  /// Takes the library's reading of a timestamp as an instant. Clears `is_whole` if the result lacks something of it.
  [[nodiscard]] std::int64_t micros(std::int64_t seconds, std::int64_t nanos, bool& is_whole) const {
    constexpr std::int64_t kMaxSeconds = (calendar::kMaxDays - 2) * 86'400;
    constexpr std::int64_t kNanosPerMilli = 1'000'000;
    expect(seconds > -kMaxSeconds && seconds < kMaxSeconds && nanos > -1000 * kNanosPerMilli &&
               nanos < 1000 * kNanosPerMilli,
           "a timestamp in it is out of range");
    is_whole = is_whole && nanos % 1000 == 0;
    if (!is_utc_) {
      // Seconds count from 2015 in the writer's zone, and are rounded up if they lie before 1970 in UTC.
      const bool is_rounded = nanos >= kNanosPerMilli;
      seconds += (is_rounded && seconds < 0 ? 1 : 0) - epoch_seconds_;
      seconds -= is_rounded && seconds < 0 ? 1 : 0;
    }
    std::int64_t time = (seconds * calendar::kMicrosPerSecond) + calendar::floor_div(nanos, 1000);
    if (!is_utc_) time = time >= k1900 ? zone_.to_local(time) : time + standard_offset_;
    return is_julian_ && time < k1900 ? formats::local_from_julian(time, is_whole) : time;
  }

 private:
  static constexpr std::int64_t kEpoch = calendar::DateTime{{2015, 1, 1}}.micros();
  static constexpr std::int64_t kWinter = calendar::DateTime{{2020, 1, 1}}.micros();
  static constexpr std::int64_t kSummer = calendar::DateTime{{2020, 7, 1}}.micros();

  formats::TimeZone zone_;
  bool is_utc_;
  bool is_julian_;
  /// How far the zone was ahead of UTC when 2015 began.
  std::int64_t epoch_seconds_;
  std::int64_t standard_offset_;
};

}  // namespace dipper::engine::duck::orcfile
