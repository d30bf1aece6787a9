#pragma once

#include "common/config/properties.h"
#include "formats/text/timestamp_formats.h"

namespace dipper::formats::json {

/// JsonSerDe's table properties, and `dipper.json.*`.
struct Options {
  /// Throws InvalidArgument.
  explicit Options(const Properties& properties);

  TimestampFormats timestamps;
  bool base64;
  bool ignore_extra_keys;
  bool empty_is_null;
  bool stringify;
  /// Refuses a value that Hive would round or convert to fit its column.
  bool exact;
  /// `dipper.kafka.shortcuts`. Without it, simdjson reads every record.
  bool takes_shortcuts;
  /// For a key in just this spelling, the name of its field.
  Properties field_names;
};

}  // namespace dipper::formats::json
