#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/big_endian.h"
#include "common/error.h"
#include "net/peer.h"

/// PostgreSQL's protocol, version 3.
namespace dipper::server::postgres {

inline std::string int16(std::int64_t number) { return big_endian(number, 2); }
inline std::string int32(std::int64_t number) { return big_endian(number, 4); }
/// Well-formed, and with a NUL at its end only.
std::string c_text(std::string_view text);

/// A message from the client. Reading past its end throws CorruptReply.
class Message {
 public:
  Message(char of, std::string body) : type(of), body_(std::move(body)) {}

  std::string_view bytes(std::size_t size);
  std::int32_t int32();
  /// Counts and format codes.
  std::uint16_t uint16();
  std::string text();
  [[nodiscard]] std::string_view rest() const { return std::string_view(body_).substr(at_); }

  char type;

 private:
  std::string body_;
  std::size_t at_ = 0;
};

/// One connection's messages. Calls throw as the peer does, and CorruptReply for a length that is out of bounds.
class Wire {
 public:
  explicit Wire(net::Peer& peer) : peer_(peer) {}

  /// Answers requests for encryption first, with TLS if the context is not null.
  Message receive_startup(const net::TlsContext* tls);
  Message receive(std::size_t max_bytes);

  /// These only queue.
  void send(char type, std::string_view body = {});
  /// `statement` is the text in which the error has its position.
  void send_error(const Error& error, std::string_view statement);
  void send_notice(const std::string& text);
  [[nodiscard]] std::size_t queued() const { return queue_.size(); }
  void flush();
  /// The connection's last message.
  void send_fatal(const Error& error);

 private:
  std::string receive_body(std::size_t max_bytes);

  net::Peer& peer_;
  std::string queue_;
};

}  // namespace dipper::server::postgres
