#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/vectors/column.h"
#include "scan/table.h"

namespace dipper::scan {

/// One step into a nested value: to a struct's field, an array's elements or a map's values.
struct Step {
  /// A field that no struct has, for a query that asks only whether the struct is NULL.
  static constexpr std::size_t kNoField = SIZE_MAX;

  std::size_t field = 0;
  /// If set, the step reaches only the map entry, or the headers, with this name.
  std::optional<std::string> key;

  bool operator==(const Step&) const = default;
};

/// The values that a filter tests or an index holds: a column, or the end of a path into a column. One row can have any
/// number of values for a subject.
struct Subject {
  std::size_t column = 0;
  std::vector<Step> path;

  /// The values of the headers called `name`, or of all headers if `name` is empty.
  static Subject headers(const Table& table, std::optional<std::string> name);

  [[nodiscard]] const Type& type(const Table& table) const;
  /// Whether this subject's values include all values of `other`.
  [[nodiscard]] bool covers(const Subject& other) const;
  bool operator==(const Subject&) const = default;
};

/// The parts of a column that must be decoded for the subjects. The whole column if no subject lies in the column.
formats::Projection projection_of(std::size_t column, std::span<const Subject> subjects, const Table& table);

/// Whether values of the type are compared as bytes. The other scalars are compared by rank.
inline bool is_bytes(const Type& type) { return type.is_text() || type.kind == Kind::Binary; }

/// Maps a value to a number that keeps the order: equal values get equal ranks, and a larger value never gets a smaller
/// rank. The rank is the stored integer where that fits. Indexes store ranks, so the mapping must never change.
std::int64_t rank_of(const formats::ColumnReader& column, std::size_t row);
std::int64_t rank_of(double number);

/// Whether `test(column, row)` holds for any value at the end of the path. `test` is never called on a NULL.
template <typename Test>
bool any_value(const formats::ColumnReader& column, std::size_t row, std::span<const Step> path, const Test& test) {
  if (column.is_null(row)) return false;
  if (path.empty()) return test(column, row);
  const Step& step = path[0];
  if (column.type().kind == Kind::Struct) return any_value(column.child(step.field), row, path.subspan(1), test);
  const bool is_map = column.type().kind == Kind::Map;
  const auto [first, count] = column.items(row);
  for (std::size_t item = first; item < first + count; ++item) {
    if (step.key && (is_map ? column : column.child(0)).child(0).text(item) != *step.key) continue;
    if (any_value(column.child(is_map ? 1 : 0), item, path.subspan(1), test)) return true;
  }
  return false;
}

}  // namespace dipper::scan
