#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "net/address.h"
#include "net/errors.h"
#include "net/tls.h"

namespace dipper::net {

/// A TCP client whose calls never wait, except for `wait` and the constructor's name look-up.
/// Every call may throw ConnectionError, and with TLS SecurityError. Not thread-safe.
class Socket {
 public:
  /// Starts to connect. The host's addresses are tried in turn. The TLS context may be null, or must outlive it.
  Socket(const Address& address, const TlsContext* tls);
  ~Socket();
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  /// Queues bytes and sends as many as the peer takes now. `receive` sends the rest.
  void send(std::string_view bytes);
  /// Reads what has arrived, which may be nothing.
  std::size_t receive(std::span<char> into);
  /// Returns once `receive` can make progress, or after the timeout.
  void wait(std::chrono::milliseconds timeout) const;

 private:
  struct Endpoint;

  void connect_next(int last_error);
  bool finish_connecting();
  void flush();

  std::string host_;
  const TlsContext* tls_context_;
  std::optional<TlsStream> tls_;
  std::vector<Endpoint> untried_;
  int descriptor_ = -1;
  bool connected_ = false;
  std::string unsent_;
};

}  // namespace dipper::net
