#pragma once

#include <array>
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
  [[nodiscard]] bool at_digit() const { return has_digit(0); }
  void skip(std::size_t size) { rest_.remove_prefix(size); }

  bool accept(char c) {
    if (!rest_.starts_with(c)) return false;
    skip(1);
    return true;
  }

  /// Ignores letter case.
  bool accept(std::string_view word) {
    if (rest_.size() < word.size()) return false;
    for (std::size_t at = 0; at < word.size(); ++at) {
      if (rest_[at] != word[at] && !(is_letter(word[at]) && (rest_[at] ^ word[at]) == ('a' ^ 'A'))) return false;
    }
    skip(word.size());
    return true;
  }

  /// From `least` to `most` digits, where `most` is at most 9.
  bool number(int& result, int least, int most) {
    if (most == 2 && rest_.size() >= 2 && is_digit(rest_[0]) && is_digit(rest_[1])) {
      result = ((rest_[0] - '0') * 10) + (rest_[1] - '0');
      skip(2);
      return least <= 2;
    }
    int count = 0;
    int sum = 0;
    for (; count < most && has_digit(count); ++count) sum = (sum * 10) + (rest_[count] - '0');
    result = sum;
    skip(count);
    return count >= least;
  }

  /// The digits after a decimal point. Those past the sixth are dropped.
  bool fraction(int& micros, std::size_t least = 1, std::size_t most = 9) {
    static constexpr std::array kUnits{100'000, 10'000, 1000, 100, 10, 1};
    std::size_t count = 0;
    int sum = 0;
    for (; count < most && has_digit(count); ++count) {
      if (count < kUnits.size()) sum += (rest_[count] - '0') * kUnits[count];
    }
    micros = sum;
    skip(count);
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
  [[nodiscard]] bool has_digit(std::size_t at) const { return at < rest_.size() && is_digit(rest_[at]); }

  std::string_view rest_;
};

}  // namespace dipper::formats
