#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>

#include "catalog/table.h"

namespace dipper::execution {

/// The tables that samples of topics gave lately. Thread-safe.
class TopicSamples {
 public:
  /// The name that was asked for, and the settings at that time, with the login.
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
