#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "common/types/decimal.h"

namespace dipper::engine::duck::orcfile {

/// A value in statistics. Keys of one alternative compare as their values do, except for a decimal's text.
using Key = std::variant<Int128, double, std::string>;

/// The statistics of one column in a file, a stripe or a row group, as the writer recorded them.
struct Statistics {
  /// Which types the statistics are for. The numbers are those of the message's fields.
  enum class Family : std::uint8_t {
    None = 0,
    Integer = 2,
    Real = 3,
    Text = 4,
    Boolean = 5,
    Decimal = 6,
    Date = 7,
    Binary = 8,
    Timestamp = 9,
    Collection = 12,
  };

  /// Throws Malformed.
  static Statistics parse(std::string_view message);
  [[nodiscard]] std::string message() const;
  /// Adds the statistics of more rows of the same column, from the same writer.
  void add(const Statistics& more);

  /// The number of values that are not NULL.
  std::optional<std::uint64_t> values;
  bool may_have_null = true;
  Family family = Family::None;
  /// A timestamp's bounds are milliseconds. A long text's bounds need not be among the values.
  std::optional<Key> least;
  std::optional<Key> greatest;
  /// The sum of numbers or of lengths, or the count of TRUE.
  std::optional<Key> sum;
};

}  // namespace dipper::engine::duck::orcfile
