#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>

#include "catalog/table.h"

namespace dipper::execution {

/// A cache of the table definitions recently inferred from samples of topics. Thread-safe.
class TopicSamples {
 public:
  /// The requested name, and the settings at that time, including the login.
  using Key = std::pair<std::string, Properties>;
  struct Entry {
    catalog::Table table;
    std::chrono::steady_clock::time_point expiry;
  };

  std::optional<catalog::Table> find(const Key& key);
  void add(Key key, Entry entry);

 private:
  std::mutex mutex_;
  std::map<Key, Entry> entries_;
};

}  // namespace dipper::execution
