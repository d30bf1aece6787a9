#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace dipper {

/// The values that were used last. A value counts as large as its key, which describes it. Thread-safe.
template <typename Value>
class RecentValues {
 public:
  std::optional<Value> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = places_.find(key);
    if (found == places_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->second;
  }

  void add(const std::string& key, Value value) {
    const std::scoped_lock lock(mutex_);
    if (key.size() > kMostBytes / 8 || places_.contains(key)) return;
    entries_.emplace_front(key, std::move(value));
    places_.emplace(entries_.front().first, entries_.begin());
    for (bytes_ += key.size(); bytes_ > kMostBytes || entries_.size() > kMostEntries; entries_.pop_back()) {
      bytes_ -= entries_.back().first.size();
      places_.erase(entries_.back().first);
    }
  }

 private:
  static constexpr std::size_t kMostEntries = 256;
  static constexpr std::size_t kMostBytes = std::size_t{1} << 20;
  using Entries = std::list<std::pair<std::string, Value>>;

  std::mutex mutex_;
  /// The most recently used is first.
  Entries entries_;
  std::unordered_map<std::string_view, typename Entries::iterator> places_;
  std::size_t bytes_ = 0;
};

}  // namespace dipper
