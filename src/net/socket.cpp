#include "net/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "common/handle.h"

namespace dipper::net {
namespace {

ConnectionError failure(int error) { return ConnectionError{std::generic_category().message(error)}; }

bool would_block() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

struct Socket::Endpoint {
  sockaddr_storage address{};
  socklen_t size = 0;
};

Socket::Socket(const Address& address, const TlsContext* tls) : host_(address.host), tls_context_(tls) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &first)) {
    throw ConnectionError(gai_strerror(error));
  }
  const Handle<addrinfo, freeaddrinfo> owner(first);
  for (const addrinfo* found = first; found != nullptr; found = found->ai_next) {
    Endpoint& endpoint = *untried_.emplace(untried_.begin());
    endpoint.size = found->ai_addrlen;
    std::memcpy(&endpoint.address, found->ai_addr, endpoint.size);
  }
  connect_next(EHOSTUNREACH);
}

Socket::~Socket() { close(descriptor_); }

void Socket::connect_next(int last_error) {
  while (true) {
    if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
    if (untried_.empty()) throw failure(last_error);
    const Endpoint endpoint = untried_.back();
    untried_.pop_back();
    descriptor_ = socket(endpoint.address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor_ >= 0) {
      const int on = 1;
      setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      const auto* peer = reinterpret_cast<const sockaddr*>(&endpoint.address);
      if (connect(descriptor_, peer, endpoint.size) == 0 || errno == EINPROGRESS) return;
    }
    last_error = errno;
  }
}

bool Socket::finish_connecting() {
  pollfd ready{.fd = descriptor_, .events = POLLOUT};
  if (poll(&ready, 1, 0) <= 0) return false;
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(descriptor_, SOL_SOCKET, SO_ERROR, &error, &size);
  connected_ = error == 0;
  if (!connected_) connect_next(error);
  if (connected_ && tls_context_ != nullptr) tls_.emplace(*tls_context_, descriptor_, host_);
  return connected_;
}

void Socket::flush() {
  if ((!connected_ && !finish_connecting()) || unsent_.empty()) return;
  if (tls_) {
    while (const std::size_t sent = unsent_.empty() ? 0 : tls_->write(unsent_)) unsent_.erase(0, sent);
    return;
  }
  const ssize_t sent = ::send(descriptor_, unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (sent >= 0) {
    unsent_.erase(0, sent);
  } else if (!would_block()) {
    throw failure(errno);
  }
}

void Socket::send(std::string_view bytes) {
  unsent_ += bytes;
  flush();
}

std::size_t Socket::receive(std::span<char> into) {
  flush();
  if (!connected_) return 0;
  if (tls_) return unsent_.empty() ? tls_->read(into) : 0;
  const ssize_t received = recv(descriptor_, into.data(), into.size(), 0);
  if (received > 0) return received;
  if (received == 0) throw PeerClosed();
  if (!would_block()) throw failure(errno);
  return 0;
}

void Socket::wait(std::chrono::milliseconds timeout) const {
  const bool writes = tls_ ? tls_->waits_to_write() : !connected_ || !unsent_.empty();
  pollfd ready{.fd = descriptor_, .events = static_cast<short>(writes ? POLLOUT : POLLIN)};
  poll(&ready, 1, static_cast<int>(timeout.count()));
}

}  // namespace dipper::net
