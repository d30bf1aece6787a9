#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "settings/topics.h"
#include "tables/changes/editor.h"

/// What other statements must do for a table that APPLY CHANGES has filled. Calls throw Error.
namespace dipper::tables {

/// The table property that records how APPLY CHANGES has filled a table.
inline constexpr const char* kScdProperty = settings::kScdSignature.key;
/// The value of `kScdProperty`: the options that must not change if the rows and events are to keep their meaning.
std::string signature_of(const hiveql::ApplyChanges& apply, int type);
/// The options that `signature_of` has recorded.
hiveql::ApplyChanges recorded_in(const catalog::Table& table);
/// Records in the definition of a table that follows a database that a column has been renamed.
void note_rename(catalog::Table& table, const std::string& from, const std::string& to);

/// Removes the events of the rows that the held `changes` update or delete, and of keys without a row. Late events
/// cannot undo the erasure. Returns whether there is anything to commit.
bool erase_events(const ReadScope& scope, TableEditor& editor, std::optional<std::int64_t> changes);
/// Runs `erase_events` in its own commit, after a statement that has removed whole files.
void erase_orphaned_events(const WriteScope& scope, const catalog::Table& table);

}  // namespace dipper::tables
