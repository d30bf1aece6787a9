#pragma once

#include <vector>

#include "tables/changes/erasure.h"
#include "tables/folder/table_writer.h"

/// The hidden events that APPLY CHANGES keeps beside a table of files. Calls throw Error.
namespace dipper::tables {

/// Two hidden tables: the events that the rows do not show, and the keys that a statement has erased.
catalog::Table events_table(const catalog::Table& table, const std::vector<Field>& columns = {});
catalog::Table erased_table(const catalog::Table& table, const std::vector<Field>& columns = {});
/// Whether either hidden table has a file.
bool has_events(const ReadScope& scope, const catalog::Table& table);
/// Empties both hidden tables. The table must be locked.
void remove_events(const ReadScope& scope, Transaction& transaction, const catalog::Table& table);

/// Rewrites the hidden tables of a locked table that follows a database, reading them through the definition `read_as`.
void rewrite_events(const ReadScope& scope, Transaction& transaction, const catalog::Table& table,
                    const catalog::Table& read_as);

}  // namespace dipper::tables
