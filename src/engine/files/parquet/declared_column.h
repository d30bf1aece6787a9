#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "common/types/type.h"
#include "lake/layout.h"

namespace dipper::engine::duck {

/// The names of a file's columns, or of a stored struct's fields.
class StoredNames {
 public:
  explicit StoredNames(std::vector<std::string> names);

  [[nodiscard]] const std::vector<std::string>& all() const { return names_; }
  /// The places of the names that are spelt exactly so, or else of those that differ only in letter case.
  [[nodiscard]] std::vector<std::size_t> matching(const std::string& name) const;
  /// Some of the names, for a message.
  [[nodiscard]] std::string listed(const std::vector<std::size_t>& places) const;

 private:
  std::vector<std::string> names_;
  std::multimap<std::string, std::size_t> by_lower_case_;
};

/// A table's column as it is read from one file. Words the ways in which the two can disagree.
struct DeclaredColumn {
  /// A part of the column's type: an index into `Type::fields` for each level.
  using Place = std::vector<std::size_t>;

  /// For a stored value that is out of range, or is a fraction. The type `wider` would hold it.
  [[nodiscard]] Error unfit(std::string_view value, const Place& place, const Type& wider) const;
  /// For a value that a rewrite would change.
  [[nodiscard]] Error loss() const;
  /// For a field whose name matches the stored `fields` equally well.
  [[nodiscard]] Error ambiguous(std::string_view field, std::string_view fields) const;

  std::string table;
  Field column;
  std::string path;
};

inline constexpr std::string_view kParquetByPosition = "parquet.column.index.access";

/// The statement that makes a table match its files' columns by position.
std::string matching_by_position(const lake::Layout& layout, std::string_view property = kParquetByPosition);
/// For a rewrite of a file that has a column, or a field of one, that the table lacks.
Error undeclared_loss(const lake::Layout& layout, const std::string& path, const std::string& column);
/// For a statement whose files have none of their table's columns. `property` matches them by position.
Error none_declared(const lake::Layout& layout, const std::string& path, const StoredNames& stored,
                    std::string_view property);

}  // namespace dipper::engine::duck
