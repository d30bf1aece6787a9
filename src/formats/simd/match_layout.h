#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dipper::formats {

/// What stays the same between the JSON records of one producer: the bytes around the values of a flat object. A record
/// that matches has the same keys and is as valid, so checking those bytes takes the place of parsing it.
struct Layout {
  static constexpr std::size_t kMaxRecordBytes = 8192;
  static constexpr std::size_t kHeadBytes = 32;

  /// The bytes before a value, such as `,"key":`, or after the last one.
  struct Fixed {
    Fixed(std::string_view text, std::size_t quote, std::size_t field);

    /// Its first bytes, and a bit for each of those.
    std::array<std::uint8_t, kHeadBytes> head{};
    std::uint32_t head_bits = 0;
    std::uint32_t size;
    /// Where the key's closing quote stands. A colon follows it at once.
    std::uint32_t anchor;
    /// The place of the value that follows.
    std::uint32_t column;
    std::string rest;
  };

  /// One for each key, of which there is at least one, and one for the end.
  std::vector<Fixed> parts;
  /// The quotes and control characters in them. They hold no backslash.
  std::size_t marks = 0;
};

/// If the record matches, sets the columns' values as they are written and returns true. Each is a well-formed string
/// without escapes, with its quotes, or else one token that may be no value.
/// kReadPadding readable bytes must follow the record.
bool match_layout(const Layout& layout, std::string_view record, std::span<std::string_view> values);

}  // namespace dipper::formats
