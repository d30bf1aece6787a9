#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>

#include "server/context.h"

namespace dipper::server::web {

/// Notes every pipe's lag at intervals, on a thread of its own, and keeps the latest in memory. The gate must outlive
/// it. Thread-safe.
class Lags {
 public:
  /// Epoch milliseconds, and the lag then.
  using History = std::deque<std::pair<std::int64_t, std::int64_t>>;

  explicit Lags(const ServerContext& server);

  /// For a pipe as it is listed.
  [[nodiscard]] History of(const nlohmann::json& pipe) const;

 private:
  /// A pipe's database and name.
  using Key = std::pair<std::string, std::string>;

  void watch(const std::stop_token& stop);
  void note(const nlohmann::json& pipes);

  const ServerContext& server_;
  mutable std::mutex mutex_;
  std::map<Key, History> histories_;
  std::jthread watcher_;
};

}  // namespace dipper::server::web
