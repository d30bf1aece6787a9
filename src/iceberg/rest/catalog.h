#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/rest/table.h"

namespace dipper::iceberg::rest {

/// A table's name as SQL spells it. The levels of `space` have dots between them.
struct TableId {
  std::string space;
  std::string name;

  auto operator<=>(const TableId&) const = default;
};

/// One REST catalog, as one statement sees it. A name stands for what is spelt exactly so, or else for the one thing
/// that differs only in letter case. Calls throw Error. Thread-safe.
class Catalog {
 public:
  /// The files and the cancellation must outlive the catalog.
  Catalog(Options options, const Files& files, const Cancellation& cancellation)
      : client_(std::move(options), cancellation), files_(files) {}

  [[nodiscard]] const std::string& name() const { return client_.options().catalog(); }

  /// The namespaces at every depth, in their own letter case.
  std::vector<std::string> namespaces();
  /// A namespace's properties, or nothing if there is no such namespace.
  std::optional<Properties> find_namespace(const std::string& space);
  void create_namespace(const std::string& space, const Properties& properties);
  void drop_namespace(const std::string& space);

  /// In their own letter case. A missing namespace has none.
  std::vector<std::string> tables(const std::string& space);
  /// Null if there is no such table. The table lives as long as the catalog.
  std::shared_ptr<Table> find_table(const TableId& id);
  /// Takes the location, which may be empty, the current schema and spec, and the properties. The catalog numbers the
  /// fields anew. Throws AlreadyExists.
  std::shared_ptr<Table> create_table(const TableId& id, const TableMetadata& first, bool is_staged);
  void register_table(const TableId& id, const std::string& metadata_location);
  /// A table that is already gone is no error.
  void drop_table(const TableId& id, bool purges);
  void rename_table(const TableId& from, const TableId& to);

 private:
  struct Found {
    Namespace levels;
    Properties properties;
  };
  struct Entry {
    Namespace levels;
    std::string name;
    std::shared_ptr<Table> table;
  };

  [[nodiscard]] std::string shown(const std::string& space, const std::string& table = {}) const;
  /// Whether a request can name these, and no other spelling leads to the same request.
  bool can_name(const Namespace& levels);
  std::string path_of(const Namespace& levels);
  std::vector<Namespace> children(const Namespace& parent);
  std::vector<std::string> tables_in(const Namespace& levels);
  std::optional<Found> load_namespace(const Namespace& levels);
  std::optional<Found> resolve(const std::string& space);
  Namespace require_namespace(const std::string& space);
  /// The namespace of a new table.
  Namespace place_for(const TableId& id);
  Entry load_table(const TableId& id, const Namespace& levels, const std::string& table);
  Entry find_entry(const TableId& id);
  /// Sends a request that makes something, and returns its reply. Throws AlreadyExists.
  Json create(Request request);

  Client client_;
  const Files& files_;
  std::recursive_mutex mutex_;
  std::map<std::string, Found> namespaces_;
  std::map<TableId, Entry> tables_;
  /// Every table that was handed out, whose storage may still be in use.
  std::vector<std::shared_ptr<Table>> opened_;
};

}  // namespace dipper::iceberg::rest
