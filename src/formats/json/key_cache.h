#pragma once

#include <boost/endian/conversion.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "common/strings/text.h"

namespace dipper::formats::json {

/// Remembers a number for each spelling of a key that it has met lately, up to 32 bytes.
class KeyCache {
 public:
  /// Its memory follows the number of keys that are expected, not of those that come.
  explicit KeyCache(std::size_t keys)
      : entries_(std::bit_ceil(std::clamp<std::size_t>(16 * keys, 64, 4096))), pair_mask_(entries_.size() - 2) {}

  /// Calls `look_up()` unless the spelling is known. It is not empty, and kReadPadding readable bytes follow it.
  template <typename LookUp>
  [[gnu::always_inline]] std::size_t find(std::string_view spelling, LookUp look_up) {
    static constexpr std::array<std::uint64_t, 4> kMasks{UINT64_MAX, UINT64_MAX, 0, 0};
    const unsigned char* const bytes = unsigned_data(spelling);
    const std::size_t size = spelling.size();
    Entry wanted{.head = words_at(bytes), .size = size};
    // NOLINTNEXTLINE(readability-inconsistent-ifelse-braces): the check does not see past the attribute.
    if (size <= sizeof(Words)) [[likely]] {
      const Words mask = words_at(reinterpret_cast<const unsigned char*>(kMasks.data()) + sizeof(Words) - size);
      wanted.head = {wanted.head.low & mask.low, wanted.head.high & mask.high};
    } else if (size <= 2 * sizeof(Words)) {
      wanted.tail = words_at(bytes + size - sizeof(Words));
    } else {
      return look_up();
    }
    const std::uint64_t mixed = wanted.head.low + std::rotl(wanted.head.high + wanted.tail.high, 23);
    // A spelling has two places, so that two which collide do not keep driving each other out.
    Entry* const pair = &entries_[((mixed * 0x9E37'79B9'7F4A'7C15) >> 52) & pair_mask_];
    if (pair[0].matches(wanted)) [[likely]] {
      return pair[0].number;
    }
    if (pair[1].matches(wanted)) return pair[1].number;
    wanted.number = look_up();
    pair[1] = std::exchange(pair[0], wanted);
    return wanted.number;
  }

 private:
  struct Words {
    std::uint64_t low = 0;
    std::uint64_t high = 0;

    bool operator==(const Words&) const = default;
  };

  struct Entry {
    [[nodiscard]] bool matches(const Entry& other) const {
      return head == other.head && size == other.size && (other.size <= sizeof(Words) || tail == other.tail);
    }

    /// The first bytes, filled with zeros, and the last ones if there are more.
    Words head;
    Words tail;
    std::size_t size = 0;
    std::size_t number = 0;
  };

  static Words words_at(const unsigned char* bytes) {
    return {boost::endian::load_little_u64(bytes), boost::endian::load_little_u64(bytes + 8)};
  }

  std::vector<Entry> entries_;
  std::size_t pair_mask_;
};

}  // namespace dipper::formats::json
