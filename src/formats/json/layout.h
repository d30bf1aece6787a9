#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "formats/json/key_index.h"
#include "formats/simd/match_layout.h"

namespace dipper::formats::json {

/// The few layouts that a topic has shown lately. It stops trying them for a while when they keep failing.
class RecentLayouts {
 public:
  explicit RecentLayouts(std::size_t column_count) : values_(column_count + 1) {}

  /// False if the record must be parsed. kReadPadding readable bytes must follow it.
  bool match(std::string_view record);
  /// A column of the record that matched, as `match_layout` gives it.
  [[nodiscard]] std::string_view value(std::size_t column) const { return values_[column]; }
  /// Takes a record that did not match, and has proved valid.
  void learn(std::string_view record, KeyIndex& keys);

 private:
  struct Known {
    Layout layout;
    std::vector<std::size_t> absent_columns;
  };

  std::vector<Known> known_;
  /// The last is for keys without a column.
  std::vector<std::string_view> values_;
  std::size_t misses_in_a_row_ = 0;
  std::size_t resting_for_ = 0;
};

}  // namespace dipper::formats::json
