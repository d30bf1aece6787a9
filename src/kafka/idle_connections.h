#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace dipper::kafka {

class Connection;

/// A cluster's connections between scans, which spares a look-up the handshakes. Thread-safe.
class IdleConnections {
 public:
  IdleConnections();
  ~IdleConnections();

  /// Null if there is none. The broker may have closed it meanwhile.
  std::unique_ptr<Connection> take(const std::string& address);
  /// Closes one that is not ready for another request.
  void keep(const std::string& address, std::unique_ptr<Connection> connection);
  void close_all(const std::string& address);

 private:
  struct Idle;

  std::mutex mutex_;
  /// The newest is last.
  std::vector<Idle> idle_;
};

}  // namespace dipper::kafka
