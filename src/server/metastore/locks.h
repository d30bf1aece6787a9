#pragma once

#include <string_view>
#include <thread>

#include "server/metastore/methods.h"

namespace dipper::server::metastore {

/// The table locks that one connection has asked for, with which Iceberg's clients take turns to commit. `alter_table`
/// checks every commit, so a lock can end early without harm: with its connection, or half a minute after its last use.
class ConnectionLocks {
 public:
  ConnectionLocks() = default;
  ConnectionLocks(const ConnectionLocks&) = delete;
  ConnectionLocks& operator=(const ConnectionLocks&) = delete;
  ~ConnectionLocks();

  /// Null if the method is not about locks. The result must not outlive this object.
  [[nodiscard]] Method find_method(std::string_view name);

 private:
  /// Ends the locks that have expired. It starts with the connection's first lock.
  std::jthread sweeper_;
};

}  // namespace dipper::server::metastore
