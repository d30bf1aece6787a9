#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text/time_zone.h"

namespace dipper::formats {

/// Prints times by a `DatePattern`, into a buffer of its own. Not thread-safe.
class DatePrinter {
 public:
  /// Throws InvalidArgument.
  explicit DatePrinter(std::string_view pattern);

  /// The text lasts until the next call.
  std::string_view print(std::int64_t instant, const TimeZone& zone);
  /// As in UTC.
  std::string_view print(std::int64_t time);

 private:
  /// A run of one pattern letter, and the literal text after it. The letter is 0 for text that starts the pattern.
  struct Step {
    char letter = 0;
    int count = 0;
    std::string after;
  };

  std::vector<Step> steps_;
  /// The longest that a text can be, without the names of zones.
  std::size_t room_ = 0;
  std::string buffer_;
};

}  // namespace dipper::formats
