#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "common/os/descriptor.h"
#include "net/errors.h"
#include "net/tls.h"

namespace dipper::net {

/// A connection that was accepted. Its calls wait, and throw ConnectionError, or with TLS SecurityError.
/// Only `descriptor`, `note_gone` and `hang_up` may be called from another thread.
class Peer {
 public:
  using Clock = std::chrono::steady_clock;

  /// The socket must be one that never waits.
  Peer(Descriptor socket, std::string address) : socket_(std::move(socket)), address_(std::move(address)) {}

  /// Numeric, and without the port.
  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] int descriptor() const { return socket_.get(); }

  /// The account that holds the other end, if that is on this machine and still open.
  [[nodiscard]] std::optional<uid_t> account() const;

  /// Either of these replaces the other, and 0 is no limit. The first is for all later calls together, and the second
  /// for each wait.
  void set_deadline(Clock::duration from_now);
  void set_patience(Clock::duration each_wait);

  /// The next byte, which stays unread. `start_tls` may follow it.
  char peek();
  /// The context must outlive the peer. It refuses bytes that came early, which TLS would seem to have protected.
  void start_tls(const TlsContext& context);
  [[nodiscard]] bool has_tls() const { return tls_.has_value(); }

  /// At least one byte.
  std::size_t read_some(std::span<char> into);
  /// Memory grows only as the bytes arrive.
  std::string read(std::size_t size);
  void write(std::string_view bytes);
  /// Lets the client read what was written, which closing on unread bytes would not.
  void part() noexcept;

  /// Is requested when the client has hung up, or the server will wait no longer.
  [[nodiscard]] std::stop_token gone() const { return gone_.get_token(); }
  void note_gone() { gone_.request_stop(); }
  /// Ends the connection, so that its calls fail.
  void hang_up();

 private:
  void fill();
  void wait(bool to_write) const;

  Descriptor socket_;
  std::string address_;
  std::optional<TlsStream> tls_;
  std::string received_;
  std::size_t taken_ = 0;
  Clock::time_point deadline_ = Clock::time_point::max();
  Clock::duration patience_{};
  std::stop_source gone_;
};

}  // namespace dipper::net
