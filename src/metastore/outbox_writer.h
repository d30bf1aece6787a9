#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "metastore/draft.h"
#include "metastore/sync.h"

namespace dipper::metastore {

/// Makes one transaction span the home folder and the metastore. The changes for the metastore commit in the home
/// folder's outbox, and are sent afterwards. The home and the client must outlive the writer.
class OutboxWriter {
 public:
  OutboxWriter(catalog::Home& home, Client& client, std::filesystem::path lock_file, NoticeSink notice)
      : home_(home), client_(client), lock_file_(std::move(lock_file)), notice_(std::move(notice)) {}

  /// `transact` and `catch_up` implement the methods of `catalog::Catalog` with the same names.
  void transact(const std::function<void()>& work);
  void catch_up();

  [[nodiscard]] const std::filesystem::path& lock_file() const { return lock_file_; }

  /// Adds to the open transaction's changes, or runs `change` as a transaction of its own.
  void edit(const std::function<void(Draft&)>& change);
  /// The open transaction's changes, or null outside a transaction.
  Draft* draft() { return draft_ ? &*draft_ : nullptr; }
  /// The changes that the metastore may lack, oldest first. The open transaction's changes come last.
  std::vector<catalog::OutboxEntry> waiting();

 private:
  std::optional<Error> obstacle_to(const catalog::OutboxEntry& entry);
  std::optional<MetastoreSync::Failure> deliver(catalog::OutboxEntry entry);
  void deliver_own(const catalog::OutboxEntry& entry);

  catalog::Home& home_;
  Client& client_;
  std::filesystem::path lock_file_;
  NoticeSink notice_;
  /// Only the statement's own thread opens a transaction, and only while no query runs.
  std::optional<Draft> draft_;
  /// The error that kept each table's earliest outbox entry from being sent, by table id.
  std::map<std::int64_t, Error> stuck_;
};

}  // namespace dipper::metastore
