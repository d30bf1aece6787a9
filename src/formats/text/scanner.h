#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "common/strings/text.h"
#include "common/types/calendar.h"

namespace dipper::formats {

/// Takes the parts of a date, time or interval from the front of a text. After a failed call the position is
/// unspecified, except that `accept` takes nothing.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] bool at_digit() const { return !done() && is_digit(rest_[0]); }
  void skip(std::size_t size) { rest_.remove_prefix(size); }

  bool accept(char c) {
    if (!rest_.starts_with(c)) return false;
    skip(1);
    return true;
  }

  /// Ignores letter case.
  bool accept(std::string_view word) {
    if (!equals_ignoring_case(rest_.substr(0, word.size()), word)) return false;
    skip(word.size());
    return true;
  }

  /// From `least` to `most` digits, where `most` is at most 9.
  bool number(int& result, int least, int most) {
    int count = 0;
    for (result = 0; count < most && at_digit(); ++count, skip(1)) result = (result * 10) + (rest_[0] - '0');
    return count >= least;
  }

  /// The digits after a decimal point. Those past the sixth are dropped.
  bool fraction(int& micros, std::size_t least = 1, std::size_t most = 9) {
    std::size_t count = 0;
    micros = 0;
    for (int unit = 100'000; count < most && at_digit(); ++count, unit /= 10, skip(1)) {
      micros += (rest_[0] - '0') * unit;
    }
    return count >= least;
  }

  /// `Z`, `+1`, `+01`, `+0130` or `+01:30`, in microseconds.
  std::optional<std::int64_t> offset() {
    if (accept("Z")) return 0;
    const int sign = accept('-') ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    if ((sign > 0 && !accept('+')) || !number(hours, 1, 2)) return std::nullopt;
    if ((accept(':') || at_digit()) && !number(minutes, 2, 2)) return std::nullopt;
    if (hours > 18 || minutes > 59) return std::nullopt;
    return sign * ((hours * 60) + minutes) * calendar::kMicrosPerMinute;
  }

 private:
  std::string_view rest_;
};

}  // namespace dipper::formats
