#pragma once

#include <functional>
#include <string>
#include <vector>

#include "catalog/commit_log.h"
#include "catalog/endpoint.h"
#include "catalog/function.h"
#include "catalog/grant.h"
#include "catalog/index.h"
#include "catalog/pipe.h"
#include "catalog/table.h"
#include "catalog/trash.h"

namespace dipper::catalog {

/// All stored definitions, with a store for each kind. Names are in lower case, and types, queries and expressions are
/// HiveQL text. Every change is atomic and durable, and other processes see the change at once. Calls throw Storage,
/// and with a metastore also ServerUnreachable, ServerRefused or Conflict. Thread-safe.
class Catalog {
 public:
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;
  virtual ~Catalog() = default;

  /// Runs `work` as one transaction over all the stores. No other writer comes between its calls.
  virtual void transact(const std::function<void()>& work) = 0;
  /// Sends the metastore the outbox entries whose writers have died. An entry that cannot be sent yet is not an error,
  /// because the catalog already shows its changes.
  virtual void catch_up() {}

  virtual DatabaseStore& databases() = 0;
  virtual TableStore& tables() = 0;
  virtual PartitionStore& partitions() = 0;
  virtual CommitStore& commits() = 0;
  virtual PipeStore& pipes() = 0;
  virtual FunctionStore& functions() = 0;
  IndexStore& indexes() { return indexes_; }
  GrantStore& grants() { return grants_; }
  MaskStore& masks() { return masks_; }
  TrashStore& trash() { return trash_; }
  EndpointStore& endpoints() { return endpoints_; }

 protected:
  explicit Catalog(Records& records)
      : indexes_(records), grants_(records), masks_(records), trash_(records), endpoints_(records) {}

 private:
  IndexStore indexes_;
  GrantStore grants_;
  MaskStore masks_;
  TrashStore trash_;
  EndpointStore endpoints_;
};

/// The tables of every database.
inline std::vector<Table> all_tables(Catalog& catalog) {
  std::vector<Table> all;
  for (const std::string& database : catalog.databases().names()) {
    for (Table& table : catalog.tables().list(database)) all.push_back(std::move(table));
  }
  return all;
}

}  // namespace dipper::catalog
