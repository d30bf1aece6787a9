#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace dipper::catalog {

/// What one transaction changes in a metastore. It commits in the home folder, and waits there until that has it all.
struct OutboxEntry {
  struct Change {
    enum class Action : std::uint8_t { Keep, Create, Alter, Drop };

    Action action = Action::Keep;
    /// As the metastore has it, and as it is to be. They differ only for Alter.
    Table before;
    Table after;
    std::vector<Partition> put;
    std::vector<std::string> removed;
  };

  /// The log's version that it was given, which orders errands.
  std::int64_t version = 0;
  std::vector<Change> changes;
  std::vector<std::string> dropped_databases;
  /// The ids of the log's entries that await it.
  std::vector<std::string> commits;
  /// Whether a refusal undoes those. It cannot once a pipe has moved on, or a statement has seen it wait.
  bool is_revocable = true;
};

/// The changes that the metastore has not received yet.
class Outbox : public Store {
 public:
  using Store::Store;

  /// Oldest first.
  std::vector<OutboxEntry> list();
  void put(const OutboxEntry& entry);
  void remove(std::int64_t version);
};

/// The catalog in a home folder.
class Home : public Catalog {
 public:
  /// For another catalog that keeps some kinds of definition in the same file.
  virtual Records& records() = 0;
  Outbox outbox() { return Outbox(records()); }
  /// Writes the catalog, as it is at one moment, to a new file.
  virtual void copy_to(const std::filesystem::path& file) = 0;

 protected:
  using Catalog::Catalog;
};

/// Opens the catalog in a SQLite file below the home folder, making it if need be. Throws Storage, also if a later
/// release wrote it. The paths must be canonical.
std::unique_ptr<Home> open_sqlite_catalog(const std::filesystem::path& file, const std::filesystem::path& home);
/// An empty catalog that ends with the object.
std::unique_ptr<Home> open_memory_catalog();

}  // namespace dipper::catalog
