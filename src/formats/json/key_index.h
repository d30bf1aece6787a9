#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "common/types/type.h"
#include "formats/json/options.h"
#include "formats/json/token_index.h"

namespace dipper::formats::json {

/// Finds the field that an object's key stands for. It remembers the spellings that it has met.
class KeyIndex {
 public:
  static constexpr std::size_t kNoField = SIZE_MAX;

  KeyIndex(const std::vector<Field>& fields, const Options& options);

  /// The field for the key of a ParsedValue or a TokenIndex::Value. Throws BadValue.
  template <typename Key>
  [[gnu::noinline]] std::size_t find(const Key& key) {
    constexpr std::size_t kMaxKeys = 4096;
    constexpr std::size_t kMaxKeyBytes = 256;
    const std::string_view spelling = key.spelling();
    if (const auto found = known_.find(spelling); found != known_.end()) return found->second;
    const std::size_t field = look_up(key.text());
    if (known_.size() < kMaxKeys && spelling.size() <= kMaxKeyBytes) known_.emplace(spelling, field);
    return field;
  }

  /// The keys that can stand for these fields, which are in order, or make a record bad.
  [[nodiscard]] KeyFilter filter_for(std::span<const std::size_t> fields) const;

 private:
  struct Hash : boost::hash<std::string_view> {
    using is_transparent = void;
  };

  [[nodiscard]] std::size_t look_up(std::string_view text) const;

  std::unordered_map<std::string, std::size_t> fields_;
  /// By a key's exact spelling.
  std::unordered_map<std::string, std::size_t> renamed_;
  bool ignore_extra_keys_;
  bool reads_positions_;
  boost::unordered_flat_map<std::string, std::size_t, Hash, std::equal_to<>> known_;
};

}  // namespace dipper::formats::json
