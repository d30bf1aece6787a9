#include "formats/text/timestamp_formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>

#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "settings/queries.h"

namespace dipper::formats {
namespace {

/// In `09-03-24`, any of the numbers could be the year.
bool begins_with_year(std::string_view text) {
  return (text.empty() || is_digit(text[0]) ? text : trim(text)).find('-') == 4;
}

}  // namespace

bool has_usual_year(Int128 micros) {
  constexpr std::int64_t kFirstDay = -719'162;
  constexpr std::int64_t kEndDay = 2'932'897;
  return micros >= kFirstDay * calendar::kMicrosPerDay && micros < kEndDay * calendar::kMicrosPerDay;
}

/// What a count of ticks since 1970 counts.
struct TimestampFormats::Unit {
  /// Null for any other name.
  static const Unit* named(std::string_view wanted) {
    static constexpr auto kUnits = std::to_array<Unit>({{"seconds", 9}, {"millis", 6}, {"micros", 3}, {"nanos", 0}});
    const auto is_wanted = [&](const Unit& unit) { return equals_ignoring_case(unit.name, wanted); };
    const auto* const found = std::ranges::find_if(kUnits, is_wanted);
    return found != kUnits.end() ? found : nullptr;
  }

  /// Empty for text that is no number, and for an unusual year.
  [[nodiscard]] std::optional<std::int64_t> to_micros(std::string_view text) const {
    constexpr int kNanosPerMicro = 1000;
    std::optional<Int128> nanos;
    if (const auto ticks = parse_number<std::int64_t>(text)) {
      nanos = *ticks * power_of_ten(nano_digits);
    } else if (const auto number = Decimal::parse(text)) {
      nanos = number->fit(kMaxPrecision, nano_digits, Rounding::Floor);
    }
    if (!nanos) return std::nullopt;
    const Int128 micros = (*nanos - (*nanos < 0 ? kNanosPerMicro - 1 : 0)) / kNanosPerMicro;
    return has_usual_year(micros) ? std::optional(static_cast<std::int64_t>(micros)) : std::nullopt;
  }

  std::string_view name;
  /// A tick is 10 to this power of nanoseconds.
  int nano_digits;
};

TimestampFormats::TimestampFormats(const Properties& properties, Epochs epochs)
    : zone_(TimeZone::named(settings::kTimeZone.find(properties).value_or("UTC"))), epochs_(epochs) {
  const std::string list = find_property(properties, "timestamp.formats").value_or("");
  std::string entry;
  for (const std::string_view piece : split(list, ',')) {
    entry += piece;
    if (entry.ends_with('\\')) {
      entry.back() = ',';
      continue;
    }
    const std::string_view format = trim(entry);
    if (const Unit* const unit = Unit::named(format)) {
      if (unit_ != nullptr && unit_ != unit) {
        throw Error(ErrorCode::InvalidArgument,
                    fmt::format("timestamp.formats names both {} and {}, and a number could be either", unit_->name,
                                unit->name),
                    Hint{"keep one unit, and declare the columns in other units as BIGINT"});
      }
      unit_ = unit;
    } else if (equals_ignoring_case(format, "rfc1123")) {
      patterns_.emplace_back("[EEE, ]d MMM yyyy HH:mm[:ss] z");
    } else if (!format.empty() && !equals_ignoring_case(format, "iso8601")) {  // The default forms include ISO 8601.
      patterns_.emplace_back(format);
    }
    entry.clear();
  }
}

std::optional<std::int64_t> TimestampFormats::parse(std::string_view text, Kind kind) const {
  static const TimeZone kUtc;
  const TimeZone& zone = kind == Kind::Instant ? zone_ : kUtc;
  if (const auto micros = unit_ != nullptr ? unit_->to_micros(text) : std::nullopt) return micros;
  for (const DatePattern& pattern : patterns_) {
    if (const auto parsed = pattern.parse(text)) return parsed->time.instant(zone);
  }
  if (const auto time = parse_plain_time(text)) return kind == Kind::Instant ? zone.to_instant(*time) : time;
  if (const auto time = begins_with_year(text) ? parse_time(text) : std::nullopt) return time->instant(zone);
  const Unit* const unit = unit_ == nullptr && epochs_ == Epochs::ByDigits ? unit_by_digits(text) : nullptr;
  return unit != nullptr ? unit->to_micros(text) : std::nullopt;
}

std::optional<std::int64_t> TimestampFormats::parse_day(std::string_view text) const {
  if (const auto days = begins_with_year(text) ? parse_date(text) : std::nullopt) return days;
  for (const DatePattern& pattern : patterns_) {
    const auto parsed = pattern.parse(text);
    if (parsed && parsed->has_date) return calendar::day_of(parsed->time.local);
  }
  return std::nullopt;
}

std::string TimestampFormats::advice(std::string_view text) const {
  constexpr std::string_view kUnits = "set timestamp.formats to its unit: seconds, millis, micros or nanos";
  if (!Decimal::parse(text)) return "; set timestamp.formats to its pattern";
  if (unit_ == nullptr) return fmt::format("; {}", kUnits);
  return fmt::format(": in {} it lies outside the years 1 to 9999; {}", unit_->name, kUnits);
}

const TimestampFormats::Unit* TimestampFormats::unit_by_digits(std::string_view text) {
  constexpr std::size_t kSecondsDigits = 10;
  constexpr std::size_t kMillisDigits = 13;
  if (text.find_first_of("eE") != std::string_view::npos) return nullptr;
  if (text.size() == kMillisDigits && std::ranges::all_of(text, is_digit)) return Unit::named("millis");
  return text.substr(0, text.find('.')).size() <= kSecondsDigits ? Unit::named("seconds") : nullptr;
}

}  // namespace dipper::formats
