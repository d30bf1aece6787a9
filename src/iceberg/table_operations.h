#pragma once

#include <functional>
#include <string>

#include "iceberg/table_update.h"
#include "storage/storage.h"

namespace dipper::iceberg {

/// One table in its catalog: the home's, a metastore or a REST catalog. Calls throw Error. Not thread-safe.
class TableOperations {
 public:
  virtual ~TableOperations() = default;

  /// The table's metadata as the catalog has it now.
  virtual MetadataPtr load() = 0;
  /// Makes the update's result the table's metadata, and returns that. Throws Conflict, and changes nothing, if another
  /// commit came first. After OutcomeUnknown the commit may have happened, so its files must be kept.
  virtual MetadataPtr commit(const TableUpdate& update) = 0;
  /// The storage that reaches the table's files, with any credentials that the catalog vended. Thread-safe.
  virtual storage::Storage& storage() = 0;
};

/// Calls `change` on the latest metadata and commits, until no other commit comes between. `base` is the metadata to
/// try first, or null. The table's `commit.retry.*` properties set the limits. An Error from `change` ends the
/// attempts. Returns the new metadata, or the latest if `change` changed nothing.
MetadataPtr commit_with_retries(TableOperations& table, MetadataPtr base, const Cancellation& cancellation,
                                const std::function<void(TableUpdate&)>& change);

}  // namespace dipper::iceberg
