#pragma once

#include <cstddef>
#include <cstdint>

#include "formats/avro/container_file.h"
#include "formats/connect/logical_type.h"
#include "formats/text/time_zone.h"

namespace dipper::formats::avro {

/// How a writer's dates and instants are to be read.
struct Clock {
  /// The calendar of days before 15 October 1582.
  enum class Calendar : std::uint8_t {
    Gregorian,
    Julian,
    /// Julian, and the zone had its present standard offset before 1900, as with Java's older classes.
    JavaLegacy,
  };

  /// By the notes that Hive and Spark leave in a file's metadata. `otherwise` is the zone for a file that names none.
  /// Throws InvalidArgument for an unknown zone.
  static Clock of_file(const ContainerHeader& header, const TimeZone& otherwise);
  /// The notes with which Hive reads times as they are in UTC and the Gregorian calendar, whatever its own zone.
  static Properties notes_for_utc();

  /// As `LogicalType::store_ticks`.
  void store(const connect::LogicalType& logical, ColumnWriter& column, std::size_t row, std::int64_t ticks) const {
    if (calendar != Calendar::Gregorian && ticks < 0) return store_old(logical, column, row, ticks);
    logical.store_ticks(column, row, ticks, zone);
  }

  /// The zone in which a TIMESTAMP column shows an instant.
  TimeZone zone;
  Calendar calendar = Calendar::Gregorian;
  /// The zone in which the writer counted days.
  TimeZone calendar_zone;

 private:
  void store_old(const connect::LogicalType& logical, ColumnWriter& column, std::size_t row, std::int64_t ticks) const;
};

}  // namespace dipper::formats::avro
