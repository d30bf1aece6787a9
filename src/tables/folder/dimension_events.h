#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "settings/topics.h"
#include "tables/folder/table_writer.h"

/// What a table that APPLY CHANGES fills keeps beside its rows. docs/changing-dimensions.md describes it. Calls throw
/// Error.
namespace dipper::tables {

/// Records how APPLY CHANGES has filled a table.
inline constexpr const char* kScdProperty = settings::kScdSignature.key;
/// That property: what must stay the same for a table's rows and hidden events to keep their meaning.
std::string signature_of(const hiveql::ApplyChanges& apply, int type);

/// The hidden table of the events that the rows do not show, and that of the keys which a statement has erased.
catalog::Table events_table(const catalog::Table& table, const std::vector<Field>& columns = {});
catalog::Table erased_table(const catalog::Table& table, const std::vector<Field>& columns = {});
/// Whether either has a file.
bool has_events(const ReadScope& scope, const catalog::Table& table);
/// Empties both, for a locked table.
void remove_events(const ReadScope& scope, Transaction& transaction, const catalog::Table& table);

/// Removes the events of a locked table's rows that held changes update or delete, and those of keys without a row. It
/// keeps late events from undoing that. Returns whether it has anything to commit.
bool erase_events(const ReadScope& scope, Transaction& transaction, const catalog::Table& table,
                  std::optional<std::int64_t> changes);
/// The same in a commit of its own, after a statement that has removed whole files.
void erase_orphaned_events(const WriteScope& scope, const catalog::Table& table);

}  // namespace dipper::tables
