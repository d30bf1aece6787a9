#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace dipper::catalog {

/// One transaction's changes to a metastore. The entry commits in the home folder, and stays until fully delivered.
struct OutboxEntry {
  struct Change {
    enum class Action : std::uint8_t { Keep, Create, Alter, Drop };

    Action action = Action::Keep;
    /// The table as the metastore has it, and as it should become. The definitions differ only for Alter.
    Table before;
    Table after;
    std::vector<Partition> put;
    std::vector<std::string> removed;
  };

  /// The commit log version that the entry was given. Outbox entries are ordered by this version.
  std::int64_t version = 0;
  std::vector<Change> changes;
  std::vector<std::string> dropped_databases;
  /// The ids of the commits that wait for this entry to be delivered.
  std::vector<std::string> commits;
  /// Whether a refusal undoes `commits`. False once a pipe has moved on, or a statement has seen the entry wait.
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
  Outbox outbox() { return Outbox{records()}; }
  /// Writes a consistent copy of the catalog to a new file.
  virtual void copy_to(const std::filesystem::path& file) = 0;

 protected:
  using Catalog::Catalog;
};

/// Opens or creates the catalog in a SQLite file below the home folder. The paths must be canonical. Throws Storage,
/// also if a later release wrote the file.
std::unique_ptr<Home> open_sqlite_catalog(const std::filesystem::path& file, const std::filesystem::path& home);
/// An empty catalog that lives only in memory.
std::unique_ptr<Home> open_memory_catalog();

}  // namespace dipper::catalog
