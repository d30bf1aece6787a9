#pragma once

#include <cstdint>
#include <optional>

#include "catalog/home.h"
#include "metastore/client.h"
#include "metastore/table_ids.h"

namespace dipper::metastore {

/// Takes errands to the metastore. Each step can be done again, so one that was cut short is simply repeated.
/// What it refers to must outlive it.
class MetastoreSync {
 public:
  MetastoreSync(catalog::Home& home, Client& client) : home_(home), client_(client), ids_(home) {}

  struct Failure {
    Error cause;
    /// Whether the errand is gone, and its commits are to be undone. Otherwise it waits on.
    bool is_revoked = false;
  };

  /// The caller must hold the errand's lock. `obstacle` is an earlier errand's failure, which this one shares.
  /// Throws only as the home's catalog does.
  std::optional<Failure> deliver(const catalog::OutboxEntry& entry, const std::optional<Error>& obstacle);

 private:
  using Change = catalog::OutboxEntry::Change;

  void carry_out(const catalog::OutboxEntry& entry);
  /// These give the table's record as it then is.
  Record create(const catalog::Table& table);
  Record alter(const Change& change, Record record);
  void send_alter(const catalog::Table& named, const Record& record, bool cascades = false);
  void register_partitions(const Change& change, const Record& table_record);
  /// Under its old name, or the new one if that is done. Empty if another program has dropped it.
  std::optional<Record> find(const Change& change);
  /// Removes the tables that it made. False if a table already lies in the folder that it was moved to.
  bool take_back(const catalog::OutboxEntry& entry);
  void close(const catalog::OutboxEntry& entry, bool is_done);

  catalog::Home& home_;
  Client& client_;
  TableIds ids_;
};

}  // namespace dipper::metastore
