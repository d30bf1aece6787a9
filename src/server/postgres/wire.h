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
/// The text as valid UTF-8, with a NUL at the end and nowhere else.
std::string c_text(std::string_view text);

/// A message from the client. Reading past its end throws CorruptReply.
class Message {
 public:
  Message(char of, std::string body) : type(of), body_(std::move(body)) {}

  std::string_view bytes(std::size_t size);
  std::int32_t int32();
  /// Reads a count or a format code.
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

  /// Receives the startup message, after answering requests for encryption. Offers TLS if `tls` is not null.
  Message receive_startup(const net::TlsContext* tls);
  Message receive(std::size_t max_bytes);

  /// `send`, `send_error` and `send_notice` only queue their messages.
  void send(char type, std::string_view body = {});
  /// Queues messages that already have their types and lengths.
  void send_whole(std::string_view messages) { queue_ += messages; }
  /// `statement` is the text that the error's position refers to.
  void send_error(const Error& error, std::string_view statement);
  void send_notice(const std::string& text);
  [[nodiscard]] std::size_t queued() const { return queue_.size(); }
  void flush();
  /// Sends the connection's last message.
  void send_fatal(const Error& error);

 private:
  std::string receive_body(std::size_t max_bytes);

  net::Peer& peer_;
  std::string queue_;
};

}  // namespace dipper::server::postgres
