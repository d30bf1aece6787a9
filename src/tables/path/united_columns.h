#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/types/type.h"

namespace dipper::tables {

/// The columns of files that have schemas, united by name. Calls throw Error.
class UnitedColumns {
 public:
  void add(std::vector<Field> columns, const std::string& path);
  /// In lower case and in the order in which they first came, each with a type that holds every file's values.
  [[nodiscard]] std::vector<Field> columns() const;

 private:
  std::vector<Field> columns_;
  /// For each column, its index, and the file that last changed its type.
  std::map<std::string, std::pair<std::size_t, std::string>> places_;
};

}  // namespace dipper::tables
