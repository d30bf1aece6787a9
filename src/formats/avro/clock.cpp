#include "formats/avro/clock.h"

#include <optional>

#include "formats/text/julian_calendar.h"
#include "formats/vectors/cells.h"

namespace dipper::formats::avro {
namespace {

constexpr const char* kZoneNote = "writer.time.zone";
constexpr const char* kProlepticNote = "writer.proleptic";
constexpr const char* kLegacyZoneNote = "writer.zone.conversion.legacy";

}  // namespace

Clock Clock::of_file(const ContainerHeader& header, const TimeZone& otherwise) {
  const auto note = [&](std::string_view key) {
    const auto found = header.metadata.find(key);
    return found == header.metadata.end() ? std::nullopt : std::optional(found->second);
  };
  const auto zone_in = [&](std::string_view key) { return note(key) ? TimeZone::named(*note(key)) : otherwise; };
  Clock clock{.zone = zone_in(kZoneNote)};
  if (note(kProlepticNote) == "false") {
    clock.calendar = note(kLegacyZoneNote) == "true" ? Calendar::JavaLegacy : Calendar::Julian;
    clock.calendar_zone = clock.zone;
  } else if (note("org.apache.spark.legacyDateTime") ||
             note("org.apache.spark.version").value_or("").starts_with("2.")) {
    clock.calendar = Calendar::JavaLegacy;
    clock.calendar_zone = zone_in("org.apache.spark.timeZone");
  }
  return clock;
}

Properties Clock::notes_for_utc() { return {{kZoneNote, "UTC"}, {kProlepticNote, "true"}, {kLegacyZoneNote, "false"}}; }

void Clock::store_old(const connect::LogicalType& logical, ColumnWriter& column, std::size_t row,
                      std::int64_t ticks) const {
  using Meaning = connect::LogicalType::Meaning;
  bool is_whole = true;
  if (logical.meaning == Meaning::Date && !column.type().is_numeric()) {
    return store_date(column, row, from_julian(ticks, is_whole));
  }
  // Nanoseconds do not reach back to the Julian calendar.
  const Int128 micros = Int128{ticks} * (logical.nanos_per_tick / 1000);
  const bool is_in_range = micros < 0 && micros > Int128{-calendar::kMaxDays} * calendar::kMicrosPerDay;
  if (logical.meaning != Meaning::Instant || column.type().is_numeric() || !is_in_range) {
    return logical.store_ticks(column, row, ticks, zone);
  }
  auto instant = static_cast<std::int64_t>(micros);
  if (calendar == Calendar::JavaLegacy) {
    instant = from_julian(instant, calendar_zone, is_whole);
  } else {
    const std::int64_t local = calendar_zone.to_local(instant);
    instant += local_from_julian(local, is_whole) - local;
  }
  store_instant(column, row, instant, zone);
}

}  // namespace dipper::formats::avro
