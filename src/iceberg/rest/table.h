#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "iceberg/rest/catalogs.h"
#include "iceberg/rest/client.h"
#include "iceberg/rest/vended.h"
#include "iceberg/table_operations.h"

namespace dipper::iceberg::rest {

/// One table of a REST catalog. Another table that later takes its name is not this one. Thread-safe.
class Table final : public TableOperations {
 public:
  /// `path` is the table's in the protocol, and `name` is for messages. `loaded` is the catalog's reply with the
  /// metadata. The first commit of a staged table creates it. The client and the files must outlive the table.
  Table(Client& client, const Files& files, std::string path, std::string name, const Json& loaded, bool is_staged);

  MetadataPtr load() override;
  MetadataPtr commit(const TableUpdate& update) override;
  storage::Storage& storage() override;

  /// The metadata that the catalog gave last.
  MetadataPtr latest();
  /// Takes a new reply for the table's name. Returns false, and takes nothing, if it is of another table.
  bool refresh(const Json& loaded);
  /// Whether the last reply is only a moment old.
  bool is_recent();

  /// The request that loads a table.
  static Request loading(const std::string& path, const std::string& name);

 private:
  using Clock = std::chrono::steady_clock;

  MetadataPtr metadata_in(const Json& reply, const Request& request);
  MetadataPtr fetch();
  VendedKeys fetch_keys();
  /// The table's metadata if it has the snapshot that the update adds, and otherwise null.
  MetadataPtr outcome_of(const TableUpdate& update, int attempts);
  [[nodiscard]] Error gone() const;

  Client& client_;
  const Files& files_;
  std::string path_;
  std::string name_;
  net::Renewed<VendedKeys> keys_;

  std::mutex mutex_;
  bool is_staged_;
  MetadataPtr metadata_;
  Clock::time_point received_;
  /// Whether `load` has yet to return the last reply. A statement looks a table up just before it loads it.
  bool is_unread_ = false;
  bool has_credentials_endpoint_ = false;
  /// The folders that have keys now, with their options.
  std::map<std::string, Properties> folders_;
  /// A storage for each set of folders so far, since callers may still use an earlier one.
  std::map<std::map<std::string, Properties>, std::unique_ptr<storage::Storage>> storages_;
};

}  // namespace dipper::iceberg::rest
