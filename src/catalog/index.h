#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/store.h"
#include "common/config/properties.h"

namespace dipper::catalog {

/// An index on a Kafka table. The index's files record which offsets are covered.
struct Index {
  std::int64_t table_id = 0;
  std::string name;
  /// A random id, which names the index's folder and lock.
  std::string id;
  /// The indexed expressions.
  std::vector<std::string> columns;
  /// The gram length of an NGRAM index in bytes, or 0 for a BLOOM index.
  int gram_bytes = 0;
  /// The refresh interval, or 0 if only REBUILD refreshes the index.
  std::int64_t every_seconds = 0;
  /// The settings that affect decoded values, as they were when the index was created.
  Properties settings;

  // The database and name of the indexed table. Not stored.
  std::string database;
  std::string table;
};

class IndexStore : public Store {
 public:
  using Store::Store;

  /// The indexes of one table or of all tables, sorted by name.
  std::vector<Index> list(std::optional<std::int64_t> table_id);
  void put(const Index& index);
  void remove(std::int64_t table_id, const std::string& name);
};

}  // namespace dipper::catalog
