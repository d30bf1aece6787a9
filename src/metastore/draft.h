#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/home.h"

namespace dipper::metastore {

/// The outbox entry that an open transaction is building. `found` is the table as the transaction first read it.
class Draft {
 public:
  void create(const catalog::Table& table) { change_of(table).action = Change::Action::Create; }
  void alter(const catalog::Table& found, const catalog::Table& after);
  void drop(const catalog::Table& found) { change_of(found).action = Change::Action::Drop; }
  /// An empty `partition` removes the partition.
  void set_partition(const catalog::Table& found, const std::string& name, std::optional<catalog::Partition> partition);
  void drop_database(const std::string& name) { entry_.dropped_databases.push_back(name); }
  void add_commit(const std::string& id) { entry_.commits.push_back(id); }
  void forbid_revoking() { entry_.is_revocable = false; }

  [[nodiscard]] bool is_empty() const { return entry_.changes.empty() && entry_.dropped_databases.empty(); }
  [[nodiscard]] catalog::OutboxEntry entry() const;

 private:
  using Change = catalog::OutboxEntry::Change;

  Change& change_of(const catalog::Table& found);

  catalog::OutboxEntry entry_;
  /// Keyed by table id, and then by partition name.
  std::map<std::int64_t, std::map<std::string, std::optional<catalog::Partition>>> partitions_;
};

}  // namespace dipper::metastore
