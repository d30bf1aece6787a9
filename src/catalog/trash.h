#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "catalog/grant.h"
#include "catalog/index.h"
#include "catalog/table.h"

namespace dipper::catalog {

/// What one statement removed from one table. The removal can be undone while the entry exists.
struct TrashEntry {
  /// A folder of the table, and the trash folder that holds the files removed from there.
  struct Folder {
    std::string origin;
    std::string location;
    std::size_t files = 0;
  };

  std::string id;
  /// Such as `TRUNCATE`.
  std::string operation;
  /// In milliseconds since 1970.
  std::int64_t time = 0;
  std::int64_t expiry = 0;
  /// The id of the removing commit. The files reach the trash when the log forgets this commit.
  std::string commit;
  /// The user for whom the commit acted in HDFS, or empty.
  std::string user;
  std::vector<Folder> folders;

  Table table;
  std::vector<Grant> grants;
  std::vector<Mask> masks;
  bool is_dropped = false;
  // Fields for a dropped table only.
  std::vector<Partition> partitions;
  std::vector<Index> indexes;
};

class TrashStore : public Store {
 public:
  using Store::Store;

  /// The entries that expire no later than `expiry`, oldest first.
  std::vector<TrashEntry> list(std::int64_t expiry);
  void put(const TrashEntry& entry);
  void remove(const std::string& id);
};

}  // namespace dipper::catalog
