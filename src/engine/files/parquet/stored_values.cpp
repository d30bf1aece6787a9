#include "engine/files/parquet/stored_values.h"

#include <boost/multiprecision/cpp_int.hpp>
#include <duckdb/common/vector_operations/unary_executor.hpp>

#include <algorithm>

#include "common/types/calendar.h"
#include "formats/bytes.h"
#include "formats/text/julian_calendar.h"

namespace dipper::engine::duck {
namespace {

using calendar::floor_div;
using calendar::kMicrosPerDay;
using duckdb::LogicalType;
using duckdb::string_t;
using duckdb::UnaryExecutor;
using formats::from_julian;
using formats::kJulianDayOf1970;

/// From two's complement of any width, the highest byte first.
std::string decimal_text(std::string_view bytes, int scale) {
  boost::multiprecision::cpp_int number = !bytes.empty() && static_cast<std::int8_t>(bytes[0]) < 0 ? -1 : 0;
  for (const char byte : bytes) number = (number * 256) + static_cast<std::uint8_t>(byte);
  std::string digits = boost::multiprecision::cpp_int(abs(number)).str();
  digits.insert(0, std::max<std::ptrdiff_t>(scale + 1 - std::ssize(digits), 0), '0');
  if (scale > 0) digits.insert(digits.size() - scale, ".");
  return number < 0 ? "-" + digits : digits;
}

bool is_utc(const formats::TimeZone& zone) { return zone.name() == "UTC" || zone.name() == "Etc/UTC"; }

}  // namespace

std::optional<StoredValues> StoredValues::of(const StoredType& stored, const Type& type,
                                             const formats::TimeZone& session) {
  StoredValues values(stored);
  const bool is_nanos = stored.type == LogicalType::TIMESTAMP_NS;
  if (const formats::TimeZone& clock = stored.clock ? *stored.clock : session; !is_utc(clock)) {
    if (stored.is_instant && type.kind != Kind::Instant) values.to_clock_ = clock;
    if (!stored.is_instant && type.kind == Kind::Instant && (is_nanos || stored.type == LogicalType::TIMESTAMP)) {
      values.from_clock_ = clock;
    }
  }
  const bool is_needed = stored.bytes != StoredType::Bytes::Plain || stored.julian_zone || values.to_clock_ ||
                         values.from_clock_ || (is_nanos && !type.is_text());
  return is_needed ? std::optional(std::move(values)) : std::nullopt;
}

LogicalType StoredValues::type() const {
  if (stored_.bytes == StoredType::Bytes::WideDecimal) return LogicalType::VARCHAR;
  return stored_.type == LogicalType::DATE ? LogicalType::DATE : LogicalType::TIMESTAMP;
}

std::int64_t StoredValues::meant_time(std::int64_t micros, bool& is_whole) const {
  constexpr std::int64_t kLimit = calendar::kMaxDays * kMicrosPerDay;
  if (micros <= -kLimit || micros >= kLimit) return micros;
  if (stored_.julian_zone) micros = from_julian(micros, *stored_.julian_zone, is_whole);
  std::int64_t meant = to_clock_ ? to_clock_->to_local(micros) : micros;
  if (from_clock_) meant = from_clock_->to_instant(micros);
  // A time that depends on the session's zone would be fixed in that zone.
  is_whole = is_whole && (meant == micros || stored_.clock);
  return meant;
}

bool StoredValues::decode(duckdb::Vector& source, duckdb::Vector& target, idx_t rows) const {
  bool is_whole = true;
  const auto of_nanos = [&](std::int64_t nanos) {
    is_whole = is_whole && nanos % 1000 == 0;
    return floor_div(nanos, 1000);
  };
  if (stored_.bytes == StoredType::Bytes::WideDecimal) {
    UnaryExecutor::Execute<string_t, string_t>(source, target, rows, [&](const string_t& bytes) {
      return duckdb::StringVector::AddString(target, decimal_text({bytes.GetData(), bytes.GetSize()}, stored_.scale));
    });
  } else if (stored_.bytes == StoredType::Bytes::Int96) {
    UnaryExecutor::Execute<string_t, std::int64_t>(source, target, rows, [&](const string_t& bytes) {
      formats::ByteReader in({bytes.GetData(), bytes.GetSize()});
      const std::int64_t micros = of_nanos(in.little_endian<std::int64_t>());
      const std::int64_t days = in.little_endian<std::int32_t>() - kJulianDayOf1970;
      is_whole = is_whole && std::abs(days) < calendar::kMaxDays;
      return meant_time((std::clamp(days, -calendar::kMaxDays, calendar::kMaxDays) * kMicrosPerDay) + micros, is_whole);
    });
  } else if (stored_.type == LogicalType::DATE) {
    UnaryExecutor::Execute<std::int32_t, std::int32_t>(source, target, rows, [&](std::int32_t days) {
      return static_cast<std::int32_t>(from_julian(days, is_whole));
    });
  } else {
    const bool is_nanos = stored_.type == LogicalType::TIMESTAMP_NS;
    UnaryExecutor::Execute<std::int64_t, std::int64_t>(source, target, rows, [&](std::int64_t time) {
      return meant_time(is_nanos ? of_nanos(time) : time, is_whole);
    });
  }
  return is_whole;
}

}  // namespace dipper::engine::duck
