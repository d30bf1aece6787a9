#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "common/types/value.h"
#include "engine/functions/cell.h"
#include "formats/vectors/column.h"

namespace dipper::engine {

/// The stored integers that are values of a type. For a DECIMAL, those that also fit 64 bits.
struct IntegerRange {
  explicit IntegerRange(const Type& type);
  [[nodiscard]] bool holds(Int128 number) const { return number >= least && number <= most; }

  std::int64_t least = INT64_MIN;
  std::int64_t most = INT64_MAX;
};

namespace detail {

/// Throws Overflow if the number does not fit.
void store_integer(formats::ColumnWriter& result, std::size_t row, std::int64_t number);
/// A number that does not fit a DECIMAL gives NULL.
void store_decimal(formats::ColumnWriter& result, std::size_t row, const Decimal& number);

}  // namespace detail

/// Where the texts that a function returns lie. A kernel's result keeps the memory of its arguments alive.
enum class TextSource : std::uint8_t { Anywhere, Arguments };

/// Stores what a function returns: a number, a Decimal, a text, a Value, a Cell, an optional of any of them, or a sized
/// range of them for an array.
template <TextSource kSource>
class ResultColumn {
 public:
  explicit ResultColumn(formats::ColumnWriter& column)
      : column_(&column), range_(column.type()), scale_(column.type().scale) {}

  template <typename T>
  [[gnu::always_inline]] void store(std::size_t row, const T& value) const {
    if constexpr (std::is_integral_v<T>) {
      const auto number = static_cast<std::int64_t>(value);
      range_.holds(number) ? column_->set_integer(row, number) : detail::store_integer(*column_, row, number);
    } else if constexpr (std::is_same_v<T, Decimal>) {
      const bool fits = value.scale == scale_ && range_.holds(value.unscaled);
      fits ? column_->set_unscaled(row, value.unscaled) : detail::store_decimal(*column_, row, value);
    } else if constexpr (requires { value.has_value(); }) {
      value ? store(row, *value) : column_->set_null(row);
    } else {
      put(*column_, row, value);
    }
  }

 private:
  template <typename T>
  static void put(formats::ColumnWriter& column, std::size_t row, const T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      column.set_real(row, value);
    } else if constexpr (std::is_same_v<T, Value>) {
      column.set_value(row, value);
    } else if constexpr (std::is_same_v<T, Cell>) {
      column.set_cell(row, *value.column, value.row);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      kSource == TextSource::Arguments ? column.borrow_text(row, value) : column.set_text(row, value);
    } else {
      std::size_t index = column.set_items(row, value.size());
      for (const auto& item : value) put(column.child(0), index++, item);
    }
  }

  formats::ColumnWriter* column_;
  IntegerRange range_;
  int scale_;
};

}  // namespace dipper::engine
