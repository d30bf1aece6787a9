#pragma once

#include <memory>

#include "tables/changes/editor.h"

namespace dipper::tables {

/// Changes rows by rewriting their files, as one snapshot. Waits for the home's other editors of the table, and has the
/// statement load the table's metadata again. Other programs' commits are found when the editor commits.
std::unique_ptr<TableEditor> iceberg_editor(const ReadScope& scope, Transaction& transaction,
                                            const catalog::Table& table);

/// Removes the files of all partitions, or of those that the clause names, as one snapshot. Throws Error.
void truncate_iceberg(const WriteScope& scope, const catalog::Table& table, const hiveql::PartitionSpec& partition);

}  // namespace dipper::tables
