#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "common/cancellation.h"
#include "metastore/record.h"
#include "net/sasl.h"
#include "net/socket.h"

namespace dipper::metastore {

/// How long a call may wait for the next byte, and the cancellation that ends the wait early.
struct Wait {
  std::chrono::milliseconds patience;
  const Cancellation& cancellation;
};

/// One connection to a metastore. Calls throw ConnectionError, SecurityError or Error, after which the connection is
/// unusable. Not thread-safe.
class Connection {
 public:
  struct Reply {
    Record fields;
    /// Whether the reply is Thrift's own exception, rather than an exception that the method declares.
    bool is_fault = false;
  };

  /// Logs in if `identity` is given. `host` is the host in the server's principal.
  Connection(const net::Address& address, std::optional<net::SaslIdentity> identity, const std::string& host,
             const Wait& wait);

  Reply call(const std::string& method, const Record& arguments, const Wait& wait);

 private:
  void log_in(const Wait& wait);
  /// Reads between 1 and `most` bytes straight from the socket.
  std::string receive(std::size_t most, const Wait& wait);
  std::string receive_frame(const Wait& wait);
  std::string receive_all(std::size_t size, const Wait& wait);

  net::Socket socket_;
  std::optional<net::SaslIdentity> identity_;
  std::optional<net::SaslClient> sasl_;
  std::int32_t sequence_ = 0;
};

}  // namespace dipper::metastore
