#pragma once

#include <boost/container/static_vector.hpp>

#include <cmath>
#include <compare>
#include <cstddef>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "common/types/value.h"
#include "formats/vectors/column.h"

namespace dipper::engine {

/// Hive's order for two values of one type that are not NULL. NaN comes last.
inline std::weak_ordering order(std::int64_t a, std::int64_t b) { return a <=> b; }
inline std::weak_ordering order(std::string_view a, std::string_view b) { return a <=> b; }
inline std::weak_ordering order(const Decimal& a, const Decimal& b) { return a.unscaled <=> b.unscaled; }
inline std::weak_ordering order(double a, double b) {
  if (std::isunordered(a, b)) return static_cast<int>(std::isnan(a)) <=> static_cast<int>(std::isnan(b));
  return static_cast<int>(a > b) <=> static_cast<int>(a < b);
}

/// One row of one column, read in place. Cells of one type compare as their Values do.
struct Cell {
  const formats::ColumnReader* column;
  std::size_t row;

  [[nodiscard]] const Type& type() const { return column->type(); }
  [[nodiscard]] bool is_null() const { return column->is_null(row); }
  [[nodiscard]] Value value() const { return column->value(row); }

  /// The number of an array's elements or a map's entries.
  [[nodiscard]] std::size_t size() const { return column->items(row).length; }
  /// An array's element, or with `part` a map's key or value.
  [[nodiscard]] Cell item(std::size_t index, std::size_t part = 0) const {
    return {&column->child(part), column->items(row).offset + index};
  }
  /// A struct's field. A union's tag comes before its alternatives.
  [[nodiscard]] Cell field(std::size_t index) const { return {&column->child(index), row}; }

  std::weak_ordering operator<=>(const Cell& other) const;
  bool operator==(const Cell& other) const { return std::is_eq(*this <=> other); }
};

/// Numbers distinct cells in the order of their arrival. Nothing is allocated for a few.
class DistinctCells {
 public:
  /// Returns the cell's number, and whether the cell is new.
  std::pair<std::size_t, bool> add(const Cell& cell);
  [[nodiscard]] std::optional<std::size_t> find(const Cell& cell) const;

 private:
  boost::container::static_vector<Cell, 16> first_;
  std::map<Cell, std::size_t> others_;
};

}  // namespace dipper::engine
