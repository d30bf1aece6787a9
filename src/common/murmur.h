#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace dipper {

/// MurmurHash3 in 32 bits. `Tail` is the type of the bytes after the last whole word: Hive extends their sign.
template <typename Tail = unsigned char>
std::uint32_t murmur3(std::string_view bytes, std::uint32_t seed) {
  const auto mixed = [](std::uint32_t word) { return std::rotl(word * 0xCC9E2D51, 15) * 0x1B873593; };
  std::uint32_t hash = seed;
  std::size_t at = 0;
  for (std::uint32_t word = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, bytes.data() + at, sizeof word);
    hash = (std::rotl(hash ^ mixed(word), 13) * 5) + 0xE6546B64;
  }
  std::uint32_t tail = 0;
  for (std::size_t byte = 0; at + byte < bytes.size(); ++byte) {
    tail ^= static_cast<std::uint32_t>(std::int32_t{static_cast<Tail>(bytes[at + byte])}) << (8 * byte);
  }
  hash ^= mixed(tail) ^ static_cast<std::uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6B;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35;
  return hash ^ (hash >> 16);
}

}  // namespace dipper
