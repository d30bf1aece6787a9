#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text/time_zone.h"
#include "formats/text/times.h"

namespace dipper::formats {

/// A pattern of `java.time`, such as `yyyy-MM-dd'T'HH:mm`, with English names and American weeks. Thread-safe.
class DatePattern {
 public:
  /// A run of one pattern letter, a bracket of an optional section, or literal text if `letter` is 0.
  struct Part {
    char letter = 0;
    int count = 0;
    std::string literal;
  };

  struct Parsed {
    /// Missing fields come from 1970-01-01 00:00:00.
    WrittenTime time;
    bool has_date = false;
  };

  /// Throws InvalidArgument.
  explicit DatePattern(std::string_view pattern);

  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  /// Empty unless the whole text matches, in any letter case, and names a real time.
  [[nodiscard]] std::optional<Parsed> parse(std::string_view text) const;

 private:
  std::vector<Part> parts_;
};

/// English names. Sunday and January are 0.
std::string_view weekday_name(int index);
std::string_view month_name(int index);

}  // namespace dipper::formats
