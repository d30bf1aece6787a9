#pragma once

#include <mutex>
#include <set>
#include <string>

namespace dipper::execution {

/// The locations of the tables in which this process has met partitions of several formats. Only for those does a
/// query list every partition before it is planned. Thread-safe.
class MixedTables {
 public:
  [[nodiscard]] bool contains(const std::string& location) const {
    const std::scoped_lock lock(mutex_);
    return locations_.contains(location);
  }
  void add(const std::string& location) {
    const std::scoped_lock lock(mutex_);
    locations_.insert(location);
  }
  void remove(const std::string& location) {
    const std::scoped_lock lock(mutex_);
    locations_.erase(location);
  }

 private:
  mutable std::mutex mutex_;
  std::set<std::string> locations_;
};

}  // namespace dipper::execution
