#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/table_operations.h"

/// Expiring snapshots, and deleting the files that only they needed. The functions throw Error.
namespace dipper::iceberg {

/// What takes the place of a table's `history.expire.*` properties. A branch's own limits still win.
struct Retention {
  std::optional<std::int64_t> older_than_ms;
  std::optional<std::int64_t> retain_last;
};

struct Expiry {
  std::set<std::int64_t> snapshots;
  /// The branches and tags that have passed their maximum age.
  std::vector<std::string> refs;
};

/// Applies the specification's retention policy.
Expiry due_to_expire(const TableMetadata& table, const Retention& retention, std::int64_t now);

/// False if `gc.enabled` says that other tables may share the files.
bool may_delete_files(const TableMetadata& table);

/// Tells by its name that a file was written for a commit that can no longer happen. May be null.
using StrayTest = std::function<bool(std::string_view name)>;

/// Deletes the files that `before` needs and `after` does not, and the unneeded strays in the same folders. Only files
/// within the table's location are deleted, and none if a file of `after` cannot be read. Returns their number.
std::size_t delete_unneeded_files(storage::Storage& storage, const TableMetadata& before, const TableMetadata& after,
                                  const StrayTest& is_stray, const Cancellation& cancellation);

}  // namespace dipper::iceberg
