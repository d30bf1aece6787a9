#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <list>
#include <string>
#include <thread>
#include <vector>

#include "common/os/descriptor.h"
#include "net/address.h"
#include "net/peer.h"

namespace dipper::net {

/// A host's numeric addresses, with IPv4 ones never in IPv6's form. Empty if it has none.
std::vector<std::string> addresses_of(const std::string& host);
bool is_loopback(const std::string& address);

/// Accepts connections, and serves each on a thread of its own. Destroying it hangs up on them, and waits for their
/// threads. Thread-safe.
class Listener {
 public:
  /// Must not throw. A few connections past the limit are served too, so that they can be told.
  using Serve = std::function<void(Peer& peer, bool is_past_limit)>;

  /// The host is numeric. Throws InvalidArgument.
  Listener(const Address& address, std::size_t max_connections, Serve serve);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  /// Keeps the connections that it has.
  void close_port() { is_closing_ = true; }
  [[nodiscard]] std::size_t connections() const { return count_; }

 private:
  struct Connection;

  void watch(const std::stop_token& stop);
  void accept_one();

  Descriptor socket_;
  std::size_t max_connections_;
  Serve serve_;
  std::list<Connection> connections_;
  std::atomic<std::size_t> count_ = 0;
  std::atomic<bool> is_closing_ = false;
  std::jthread watcher_;
};

}  // namespace dipper::net
