#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "tables/kind.h"

/// The trash, which keeps removed files until they expire. See docs/trash.md. Calls throw Error.
namespace dipper::tables {

inline constexpr std::string_view kTrashFolder = ".Trash";

/// Whether dropping the table moves its definition, and the files that it owns, to the trash.
bool uses_trash(const WriteScope& scope, const catalog::Table& table);
/// A trash folder to which files from `origin` can move without leaving their disk or store.
std::string trash_location(const CatalogScope& scope, const std::string& origin, const std::string& name);
bool is_in_trash(std::string_view path);

/// Whether a query older than the entry still keeps the entry's files from moving to the trash.
bool is_still_read(const CatalogScope& scope, const catalog::TrashEntry& entry);
/// Keeps other statements from emptying or restoring the entry while `locks` lives.
[[nodiscard]] bool try_lock_entry(ByteLocks& locks, const catalog::TrashEntry& entry);

/// Makes the chosen entries expire now. Call inside a transaction.
void expire_trash(const CatalogScope& scope, const std::function<bool(const catalog::TrashEntry&)>& is_chosen);
enum class TrashReach : bool { ThisMachine, Everywhere };
/// An entry that cannot be removed gives a notice, and stays for the next call.
void empty_expired_trash(const CatalogScope& scope, TrashReach reach);

/// Removes a role from trash entries, so a later role of that name inherits nothing. Call inside a transaction.
void forget_role_in_trash(const CatalogScope& scope, const std::string& role);

/// The current time, in milliseconds since 1970.
std::int64_t trash_clock();

}  // namespace dipper::tables
