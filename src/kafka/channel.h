#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "common/buffer.h"
#include "kafka/client_config.h"
#include "kafka/protocol.h"
#include "net/socket.h"

namespace dipper::kafka {

/// Carries one request at a time to a broker and collects its reply. It never waits except in `wait`.
/// Throws what a socket does, or LimitExceeded, and is then unusable. Not thread-safe.
class Channel {
 public:
  /// The configuration and the TLS context, which may be null, must outlive it.
  Channel(const net::Address& address, const ClientConfig& config, const net::TlsContext* tls)
      : config_(config), socket_(address, tls) {}

  RequestHeader next_header();
  [[nodiscard]] std::int32_t correlation_id() const { return correlation_id_; }
  void send(std::string_view request) { socket_.send(request); }
  /// True once all of the reply has come.
  bool receive();
  /// Without its size. The caller may take the bytes.
  Buffer& reply() { return frame_; }
  void wait(std::chrono::milliseconds timeout) const { socket_.wait(timeout); }

  [[nodiscard]] std::uint64_t bytes_received() const { return bytes_received_; }

 private:
  [[nodiscard]] std::size_t announced_size() const;

  const ClientConfig& config_;
  net::Socket socket_;
  std::int32_t correlation_id_ = 0;

  Buffer frame_;
  bool in_body_ = false;
  std::size_t filled_ = 0;
  std::uint64_t bytes_received_ = 0;
};

}  // namespace dipper::kafka
