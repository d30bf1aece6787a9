#pragma once

#include <cstdint>
#include <optional>

#include "catalog/home.h"
#include "metastore/client.h"
#include "metastore/table_ids.h"

namespace dipper::metastore {

/// Delivers outbox entries to the metastore. Every step is idempotent, so an interrupted delivery is simply repeated.
/// The home and the client must outlive this object.
class MetastoreSync {
 public:
  MetastoreSync(catalog::Home& home, Client& client, std::filesystem::path lock_file)
      : home_(home), client_(client), lock_file_(std::move(lock_file)), ids_(home) {}

  struct Failure {
    Error cause;
    /// Whether the outbox entry was removed, and its commits must be undone. Otherwise the entry stays in the outbox.
    bool is_revoked = false;
  };

  /// The caller must hold the outbox entry's lock. `obstacle` is an earlier entry's failure, which fails this entry
  /// too. Throws only as the home's catalog does.
  std::optional<Failure> deliver(const catalog::OutboxEntry& entry, const std::optional<Error>& obstacle);

 private:
  using Change = catalog::OutboxEntry::Change;

  void carry_out(const catalog::OutboxEntry& entry);
  /// `create` and `alter` return the table's record after the change.
  Record create(const catalog::Table& table);
  Record alter(const Change& change, Record record);
  void register_partitions(const Change& change, const Record& table_record);
  /// Finds the table under its old name, or its new name if already renamed. Empty if another program dropped it.
  std::optional<Record> find(const Change& change);
  /// Drops the tables that the entry created. Returns false if the metastore already has a moved table's new location.
  bool take_back(const catalog::OutboxEntry& entry);
  void close(const catalog::OutboxEntry& entry, bool is_done);

  catalog::Home& home_;
  Client& client_;
  std::filesystem::path lock_file_;
  TableIds ids_;
};

}  // namespace dipper::metastore
