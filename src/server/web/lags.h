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

/// Samples every pipe's lag at intervals on a background thread, and keeps the recent samples in memory. The server
/// context must outlive this object. Thread-safe.
class Lags {
 public:
  /// Pairs of a time, in milliseconds since 1970, and the lag at that time.
  using History = std::deque<std::pair<std::int64_t, std::int64_t>>;

  explicit Lags(const ServerContext& server);

  /// `pipe` is an object from the listing of pipes.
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
