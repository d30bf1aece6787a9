#pragma once

#include <vector>

#include "engine/files/orc/metadata.h"
#include "engine/files/split_scan.h"

namespace dipper::engine::duck::orcfile {

/// A table's column, or a part of one, and where a file stores it.
struct Match {
  /// Null if the file lacks it or the query does not read it, so that it reads as NULL.
  const StoredColumn* stored = nullptr;
  const Type* type = nullptr;
  /// As `Type::fields`. Empty without `stored`.
  std::vector<Match> parts;
};

/// Finds each of a table's stored columns in a file. `wanted` is as in SplitRequest. The table and the root must
/// outlive the matches. Throws Error if a wanted column cannot be read, or if an exact table would lose something.
std::vector<Match> match_columns(const lake::Table& table, const std::string& path, const StoredColumn& root,
                                 const std::vector<std::vector<FieldPath>>& wanted);

bool has_declared_column(const lake::Layout& layout, const StoredColumn& root);
/// The error for a statement whose files have none of their table's columns.
Error no_declared_column(const lake::Layout& layout, const std::string& path, const StoredColumn& root);

}  // namespace dipper::engine::duck::orcfile
