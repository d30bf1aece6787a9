#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json/key_index.h"
#include "formats/json/scalar.h"

namespace dipper::formats::json {

/// What stays the same between the records of one producer: the bytes around the values of a flat object. A record that
/// matches is valid JSON with the same keys, so checking those bytes takes the place of parsing it.
/// kReadPadding readable bytes must follow each record.
class Layout {
 public:
  /// The layout of a valid object. Empty if it is nested, repeats a column, or has an escape.
  static std::optional<Layout> of(std::string_view record, KeyIndex& keys, std::size_t column_count);

  /// If the record matches, sets every column's scalar and returns true. `values` has one more place, for other keys.
  [[nodiscard]] bool match(std::string_view record, std::span<Scalar> values) const;

 private:
  /// Some fixed bytes, then a value.
  struct Step {
    std::string before;
    std::size_t column = 0;
  };

  std::vector<Step> steps_;
  std::string end_;
  std::vector<std::size_t> absent_columns_;
};

/// The few layouts that a topic has shown lately. It stops trying them for a while when they keep failing.
class RecentLayouts {
 public:
  explicit RecentLayouts(std::size_t column_count) : values_(column_count + 1) {}

  /// A scalar for each column, or nothing if the record must be parsed. They live as long as the record.
  std::span<const Scalar> match(std::string_view record);
  /// Takes a record that did not match, and has proved valid.
  void learn(std::string_view record, KeyIndex& keys);

 private:
  std::vector<Layout> layouts_;
  std::vector<Scalar> values_;
  std::size_t misses_in_a_row_ = 0;
  std::size_t resting_for_ = 0;
};

}  // namespace dipper::formats::json
