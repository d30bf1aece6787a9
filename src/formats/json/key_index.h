#pragma once

#include <boost/endian/conversion.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common/text.h"
#include "common/type.h"
#include "formats/json/options.h"

namespace dipper::formats::json {

/// Finds the field that an object's key stands for. It remembers the spellings that it has met.
class KeyIndex {
 public:
  static constexpr std::size_t kNoField = SIZE_MAX;

  KeyIndex(const std::vector<Field>& fields, const Options& options);

  /// The field for a key that is `written` so in the document, where kReadPadding readable bytes follow it.
  /// `unescape()` gives its text, if that is needed. Throws BadValue.
  template <typename Unescape>
  std::size_t find(std::string_view written, Unescape unescape) {
    if (written.size() > sizeof(Words)) return find_in(long_keys_, written, unescape);
    return find_in(short_keys_, Words{word_at(written, 0), word_at(written, 8)}, unescape);
  }

 private:
  /// A short key, filled with zeros, which no key holds as it is written. It compares without a branch on its size.
  using Words = std::pair<std::uint64_t, std::uint64_t>;

  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view key) const { return std::hash<std::string_view>()(key); }
    std::size_t operator()(const Words& key) const { return key.first + (key.second * 0x9E37'79B9'7F4A'7C15); }
  };

  static std::uint64_t word_at(std::string_view key, std::size_t at) {
    const std::size_t half_bits = 4 * std::min<std::size_t>(std::max(key.size(), at) - at, 8);
    return boost::endian::load_little_u64(unsigned_data(key) + at) & ~(UINT64_MAX << half_bits << half_bits);
  }

  template <typename Map, typename Key, typename Unescape>
  std::size_t find_in(Map& known, const Key& key, Unescape unescape) {
    constexpr std::size_t kMaxKeys = 4096;
    constexpr std::size_t kMaxKeyBytes = 256;
    if (const auto found = known.find(key); found != known.end()) return found->second;
    const std::string_view text = unescape();
    const std::size_t field = look_up(text);
    if (known.size() < kMaxKeys && text.size() <= kMaxKeyBytes) known.emplace(key, field);
    return field;
  }

  [[nodiscard]] std::size_t look_up(std::string_view text) const;

  std::unordered_map<std::string, std::size_t> fields_;
  /// By a key's exact spelling.
  std::unordered_map<std::string, std::size_t> renamed_;
  bool ignore_extra_keys_;
  bool reads_positions_;
  boost::unordered_flat_map<Words, std::size_t, Hash> short_keys_;
  boost::unordered_flat_map<std::string, std::size_t, Hash, std::equal_to<>> long_keys_;
};

}  // namespace dipper::formats::json
