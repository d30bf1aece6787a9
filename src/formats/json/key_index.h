#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "common/type.h"

namespace dipper::formats::json {

/// Finds the field that an object's key stands for. It remembers which key came at each place in the last object,
/// because producers keep their order.
class KeyIndex {
 public:
  static constexpr std::size_t kNoField = SIZE_MAX;

  KeyIndex(const std::vector<Field>& fields, bool ignore_extra_keys);

  /// The field for the key at `place`, which is `written` in the document. `unescape()` gives its text, if that is
  /// needed. Throws BadValue.
  template <typename Unescape>
  std::size_t find(std::size_t place, std::string_view written, Unescape unescape) {
    if (place < recent_.size() && recent_[place].written == written) return recent_[place].field;
    const auto seen = seen_.find(written);
    return seen != seen_.end() ? note(place, {seen->first, seen->second}) : learn(place, written, unescape());
  }

 private:
  struct Key {
    std::string_view written;
    std::size_t field = kNoField;
  };

  std::size_t note(std::size_t place, Key key);
  std::size_t learn(std::size_t place, std::string_view written, std::string_view text);
  [[nodiscard]] std::size_t look_up(std::string_view text) const;

  std::unordered_map<std::string, std::size_t> fields_;
  bool ignore_extra_keys_;
  /// The keys as they were written, which the next two point into.
  std::vector<std::unique_ptr<const std::string>> spellings_;
  boost::unordered_flat_map<std::string_view, std::size_t> seen_;
  std::vector<Key> recent_;
};

}  // namespace dipper::formats::json
