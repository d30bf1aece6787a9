#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/json/key_index.h"
#include "formats/simd/match_layout.h"

namespace dipper::formats::json {

/// The few layouts that a topic has shown lately. It stops trying them for a while when they keep failing.
class RecentLayouts {
 public:
  explicit RecentLayouts(std::size_t column_count) : column_count_(column_count) {}

  /// False if the record must be parsed. kReadPadding readable bytes must follow it.
  bool match(std::string_view record) {
    if (resting_for_ > 0) {
      --resting_for_;
      return false;
    }
    for (const Known& known : known_) {
      if (record.size() > Layout::kMaxRecordBytes || !matches_(known.layout, record, anchors_)) continue;
      matched_ = &known;
      misses_in_a_row_ = 0;
      return true;
    }
    note_miss();
    return false;
  }

  /// A column of the record that has just matched, as `Layout::value` gives it.
  [[nodiscard]] std::string_view value(std::string_view record, std::size_t column) const {
    const std::size_t part = matched_->parts[column];
    return part == kAbsent ? "null" : matched_->layout.value(record, anchors_, part);
  }

  /// Takes a record that did not match, and has proved valid.
  void learn(std::string_view record, KeyIndex& keys);

 private:
  static constexpr std::size_t kAbsent = SIZE_MAX;

  struct Known {
    Layout layout;
    /// The part before each column's value.
    std::vector<std::size_t> parts;
  };

  [[nodiscard]] std::optional<Known> layout_of(std::string_view record, KeyIndex& keys) const;
  void note_miss();

  std::size_t column_count_;
  LayoutMatcher matches_ = layout_matcher();
  std::vector<Known> known_;
  const Known* matched_ = nullptr;
  std::size_t misses_in_a_row_ = 0;
  std::size_t resting_for_ = 0;
  Layout::Anchors anchors_{};
};

}  // namespace dipper::formats::json
