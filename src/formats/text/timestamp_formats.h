#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "common/config/properties.h"
#include "common/types/type.h"
#include "formats/text/date_pattern.h"

namespace dipper::formats {

/// Reads a record's timestamps: by the table's `timestamp.formats`, then in the default forms. Thread-safe.
class TimestampFormats {
 public:
  /// Throws InvalidArgument.
  explicit TimestampFormats(const Properties& properties);

  /// Microseconds. A time with a zone is converted to UTC. For an instant, one without is in `hive.local.time.zone`.
  [[nodiscard]] std::optional<std::int64_t> parse(std::string_view text, Kind kind) const;

 private:
  TimeZone zone_;
  bool millis_ = false;
  std::vector<DatePattern> patterns_;
};

}  // namespace dipper::formats
