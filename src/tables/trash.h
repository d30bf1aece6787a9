#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "tables/kind.h"

/// Where removed files wait, and when they go. docs/trash.md describes it. Calls throw Error.
namespace dipper::tables {

inline constexpr std::string_view kTrashFolder = ".Trash";

/// Whether the trash is to keep the table's definition when it is dropped, and the files that it owns.
bool uses_trash(const WriteScope& scope, const catalog::Table& table);
/// A folder for files from `origin`, to which they can move without leaving their disk or store.
std::string trash_location(const CatalogScope& scope, const std::string& origin, const std::string& name);
bool is_in_trash(std::string_view path);

/// Whether a query that began before the entry was made keeps its files from the trash.
bool is_still_read(const CatalogScope& scope, const catalog::TrashEntry& entry);
/// Keeps others from emptying or restoring the entry, while the locks live.
[[nodiscard]] bool try_lock_entry(ByteLocks& locks, const catalog::TrashEntry& entry);

/// Makes the chosen entries expire now. Call it inside a transaction.
void expire_trash(const CatalogScope& scope, const std::function<bool(const catalog::TrashEntry&)>& is_chosen);
enum class TrashReach : bool { ThisMachine, Everywhere };
/// An entry that cannot be removed gives a notice, and stays for the next call.
void empty_expired_trash(const CatalogScope& scope, TrashReach reach);

/// So that a later role of its name gets nothing from a table that comes back. Call it inside a transaction.
void forget_role_in_trash(const CatalogScope& scope, const std::string& role);

/// In milliseconds since 1970.
std::int64_t trash_clock();

}  // namespace dipper::tables
