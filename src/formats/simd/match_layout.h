#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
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
    Fixed(std::string_view whole, std::size_t quote);

    /// Its first bytes, and a bit for each of those.
    std::array<std::uint8_t, kHeadBytes> head{};
    std::uint64_t head_bits = 0;
    std::ptrdiff_t size;
    /// Where the key's closing quote stands, which a colon follows at once. In the last part, its end.
    std::ptrdiff_t anchor;
    std::string rest;
  };

  /// Where a record has each part's anchor, with room for any record and a few more.
  using Anchors = std::array<std::uint16_t, (kMaxRecordBytes / 2) + 8>;

  /// The value after a part of a record that has matched, as it is written. It is a well-formed string without escapes,
  /// with its quotes, or else one token that may be no value.
  [[nodiscard]] std::string_view value(std::string_view record, const Anchors& anchors, std::size_t part) const {
    const Fixed* const before = &parts[part];
    return {record.begin() + anchors[part] - before->anchor + before->size,
            record.begin() + anchors[part + 1] - before[1].anchor};
  }

  /// One for each key, of which there is at least one, and one for the end.
  std::vector<Fixed> parts;
  /// The quotes and control characters in them. They hold no backslash.
  std::size_t marks = 0;
  bool has_long_part = false;
};

/// Whether a record of up to kMaxRecordBytes matches. kReadPadding readable bytes must follow it.
using LayoutMatcher = bool (*)(const Layout& layout, std::string_view record, Layout::Anchors& anchors);
/// The one for this processor.
LayoutMatcher layout_matcher();

}  // namespace dipper::formats
