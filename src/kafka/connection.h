#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "common/buffer.h"
#include "kafka/channel.h"
#include "kafka/client_config.h"
#include "kafka/handshake.h"
#include "kafka/protocol.h"

namespace dipper::kafka {

/// A connection to one broker that carries one Fetch at a time, and never waits except in `wait` and for a KDC.
/// Throws as a Handshake does, and is then unusable. Not thread-safe.
class Connection {
 public:
  /// The configuration and the login must outlive the connection.
  Connection(const net::Address& address, const ClientConfig& config, const Login& login)
      : channel_(address, config, login.tls()), handshake_(channel_, login, address) {}

  /// Sends the request as soon as the handshake is done.
  void send(const FetchRequest& request);
  /// The reply once all of it has come. It points into `bytes`, whose old contents are given up.
  std::optional<FetchReply> receive(Buffer& bytes);
  void wait(std::chrono::milliseconds timeout) const { channel_.wait(timeout); }

  /// An idle one's, for Metadata and ListOffsets. If it is null, the connection is of no further use.
  Channel* channel_for_layout();

  /// Frees its buffer. False unless it can carry another request.
  bool go_idle();

  [[nodiscard]] bool tells_layout() const { return speaks_layout_requests(handshake_.versions()); }
  [[nodiscard]] bool awaits_reply() const { return request_.has_value(); }
  [[nodiscard]] std::uint64_t bytes_received() const { return channel_.bytes_received(); }

 private:
  void send_fetch(const FetchRequest& request);

  Channel channel_;
  Handshake handshake_;
  /// Whether the handshake was done when last asked.
  bool is_open_ = false;
  bool has_failed_ = false;
  std::int16_t fetch_version_ = 0;
  std::optional<FetchRequest> request_;
};

}  // namespace dipper::kafka
