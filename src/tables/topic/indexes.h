#pragma once

#include <memory>
#include <vector>

#include "scan/index/index.h"
#include "tables/kind.h"

/// Joins an index's definition in the catalog to its table and its files.
namespace dipper::tables {

/// What an expression of CREATE INDEX stands for. Throws UnknownName, WrongType or Unsupported.
scan::Subject indexed_subject(const hiveql::Expr& expr, const scan::Table& table, bool for_grams);

/// Throws Error if the table no longer has a column that suits the index.
scan::Index compile_index(const CatalogScope& scope, const catalog::Index& index, const scan::Table& table);
/// The table's compiled indexes. An index that cannot be compiled is left out, with a notice.
std::vector<std::shared_ptr<const scan::Index>> indexes_for_queries(const CatalogScope& scope,
                                                                    const catalog::Table& table,
                                                                    const scan::Table& topic);

/// Removes the files of indexes that the catalog no longer has. A failure gives a notice, and the next call retries.
void remove_dropped_indexes(const CatalogScope& scope);

}  // namespace dipper::tables
