#include "net/peer.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace dipper::net {
namespace {

/// The bytes that a call of the system moved.
std::size_t moved(ssize_t result) {
  if (result == 0) throw PeerClosed();
  if (result < 0 && errno != EAGAIN && errno != EINTR) throw ConnectionError(std::generic_category().message(errno));
  return std::max<ssize_t>(result, 0);
}

}  // namespace

void Peer::set_deadline(Clock::duration from_now) {
  patience_ = {};
  deadline_ = from_now > Clock::duration() ? Clock::now() + from_now : Clock::time_point::max();
}

void Peer::set_patience(Clock::duration each_wait) {
  patience_ = each_wait;
  deadline_ = Clock::time_point::max();
}

void Peer::wait(bool to_write) const {
  const Clock::time_point end = patience_ > Clock::duration() ? Clock::now() + patience_ : deadline_;
  if (tls_) to_write = tls_->waits_to_write();
  pollfd ready{.fd = socket_.get(), .events = static_cast<short>(to_write ? POLLOUT : POLLIN)};
  for (auto now = Clock::now(); now < end; now = Clock::now()) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(std::min<Clock::duration>(end - now, std::chrono::hours(1)));
    if (poll(&ready, 1, static_cast<int>(left.count())) > 0) return;
  }
  throw ConnectionError(patience_ > Clock::duration() ? "the client was idle for too long"
                                                      : "the client took too long");
}

char Peer::peek() {
  if (tls_ || taken_ < received_.size()) {
    fill();
    return received_[taken_];
  }
  char first = 0;
  while (moved(recv(socket_.get(), &first, 1, MSG_PEEK)) == 0) wait(false);
  return first;
}

void Peer::start_tls(const TlsContext& context) {
  if (taken_ < received_.size()) throw ConnectionError("the client sent plain text before TLS had begun");
  tls_.emplace(context, socket_.get());
}

void Peer::fill() {
  if (taken_ < received_.size()) return;
  std::array<char, 16384> room;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::size_t size = 0;
  while ((size = tls_ ? tls_->read(room) : moved(recv(socket_.get(), room.data(), room.size(), 0))) == 0) wait(false);
  received_.assign(room.data(), size);
  taken_ = 0;
}

std::size_t Peer::read_some(std::span<char> into) {
  fill();
  const std::size_t size = received_.copy(into.data(), into.size(), taken_);
  taken_ += size;
  return size;
}

std::string Peer::read(std::size_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    fill();
    const std::string_view part = std::string_view(received_).substr(taken_, size - bytes.size());
    bytes += part;
    taken_ += part.size();
  }
  return bytes;
}

void Peer::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t sent =
        tls_ ? tls_->write(bytes) : moved(send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent == 0) wait(true);
    bytes.remove_prefix(sent);
  }
}

void Peer::hang_up() {
  shutdown(socket_.get(), SHUT_RDWR);
  note_gone();
}

void Peer::part() noexcept {
  shutdown(socket_.get(), SHUT_WR);
  const auto end = Clock::now() + std::chrono::milliseconds(500);
  std::array<char, 4096> discarded{};
  pollfd ready{.fd = socket_.get(), .events = POLLIN};
  while (Clock::now() < end && poll(&ready, 1, 100) > 0 &&
         recv(socket_.get(), discarded.data(), discarded.size(), 0) > 0) {
  }
}

}  // namespace dipper::net
