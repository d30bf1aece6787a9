#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/store.h"
#include "common/config/properties.h"

namespace dipper::catalog {

/// An index on a Kafka table. Its files say what it covers.
struct Index {
  std::int64_t table_id = 0;
  std::string name;
  /// Random. It names the index's folder and its lock.
  std::string id;
  /// Expressions.
  std::vector<std::string> columns;
  /// The bytes of an NGRAM index's pieces, or 0 for a BLOOM index.
  int gram_bytes = 0;
  /// 0 if only REBUILD brings it up to date.
  std::int64_t every_seconds = 0;
  /// The settings that shape decoded values, as they were when it was made.
  Properties settings;

  // The table's. Not stored.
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
