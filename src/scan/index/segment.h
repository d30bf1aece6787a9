#pragma once

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "common/types/decimal.h"
#include "scan/index/file.h"

/// Definitions that the writer and the reader of a segment share. All are part of the stored format.
///
/// A segment has a Bloom filter for each block and subject. A subject's filters all have the same size and are
/// interleaved: row i holds bit i of every filter, so a few rows test every block at once.
namespace dipper::scan::segment {

inline constexpr std::size_t kMaxBlocks = 1024;
/// Padding after a subject's rows, so that the rows can be read a word at a time.
inline constexpr std::size_t kRowPadding = 2 * kNumberBytes;

/// The start of a text, padded with zeros. A text that sorts later never has a prefix that sorts earlier.
using Prefix = std::array<unsigned char, 24>;

inline Prefix prefix_of(std::string_view text) {
  Prefix prefix{};
  std::ranges::copy(text.substr(0, prefix.size()), prefix.begin());
  return prefix;
}

/// A filter holds tokens: ranks, hashes of whole texts, or pieces of texts.
inline std::uint64_t token_of(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

template <typename Take>
void for_each_gram(std::string_view text, std::size_t gram_bytes, Take take) {
  const std::uint64_t mask = UINT64_MAX >> (64 - (8 * gram_bytes));
  std::uint64_t gram = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    gram = (gram << 8) | static_cast<unsigned char>(text[at]);
    if (at + 1 >= gram_bytes) take(gram & mask);
  }
}

/// The number of bits that a token sets. All of a text's many grams must match, so each gram needs fewer bits.
inline int probes_for(std::size_t gram_bytes) { return gram_bytes > 0 ? 3 : 8; }

/// Generates the rows in which a token sets its bits.
class Probes {
 public:
  Probes(std::uint64_t token, std::uint64_t rows) : state_(token), rows_(rows) {
    for (const std::uint64_t factor : {0xBF58'476D'1CE4'E5B9, 0x94D0'49BB'1331'11EB}) {
      state_ = (state_ ^ (state_ >> 31)) * factor;
    }
  }

  std::uint64_t next() {
    state_ = ((state_ ^ (state_ >> 32)) + 1) * 0x9E37'79B9'7F4A'7C15;
    return static_cast<std::uint64_t>((Int128{state_} * rows_) >> 64);
  }

 private:
  std::uint64_t state_;
  std::uint64_t rows_;
};

inline std::size_t filter_bytes(std::uint64_t rows, std::size_t blocks) {
  return (((rows * blocks) + 7) / 8) + kRowPadding;
}

}  // namespace dipper::scan::segment
