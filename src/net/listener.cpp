#include "net/listener.h"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "common/error.h"
#include "common/handle.h"

namespace dipper::net {
namespace {

using AddressList = Handle<addrinfo, freeaddrinfo>;

AddressList look_up(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  return AddressList(getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first) == 0 ? first : nullptr);
}

std::string numeric(const sockaddr* address, socklen_t size) {
  constexpr std::string_view kMapped = "::ffff:";
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(address, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  const std::string text = host.data();
  return text.starts_with(kMapped) && text.find('.') != std::string::npos ? text.substr(kMapped.size()) : text;
}

void switch_on(int socket, int level, int option) {
  const int on = 1;
  setsockopt(socket, level, option, &on, sizeof on);
}

Descriptor listen_at(const Address& address) {
  const AddressList found = look_up(address.host, address.port);
  Descriptor made(found ? socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0) : -1);
  if (made) switch_on(made.get(), SOL_SOCKET, SO_REUSEADDR);
  if (made && bind(made.get(), found->ai_addr, found->ai_addrlen) == 0 && listen(made.get(), SOMAXCONN) == 0) {
    return made;
  }
  throw Error(ErrorCode::InvalidArgument,
              fmt::format("cannot listen on {}: {}", address.to_string(), std::generic_category().message(errno)),
              Hint{"choose another port or address; dipper serve --help lists the flags"});
}

}  // namespace

std::vector<std::string> addresses_of(const std::string& host) {
  std::vector<std::string> addresses;
  const AddressList found = look_up(host, 0);
  for (const addrinfo* each = found.get(); each != nullptr; each = each->ai_next) {
    addresses.push_back(numeric(each->ai_addr, each->ai_addrlen));
  }
  return addresses;
}

bool is_loopback(const std::string& address) { return address.starts_with("127.") || address == "::1"; }

struct Listener::Connection {
  Connection(Descriptor socket, std::string address) : peer(std::move(socket), std::move(address)) {}

  Peer peer;
  std::atomic<bool> has_ended = false;
  std::jthread thread;
};

Listener::Listener(const Address& address, std::size_t max_connections, Serve serve)
    : socket_(listen_at(address)),
      max_connections_(max_connections),
      serve_(std::move(serve)),
      watcher_([this](const std::stop_token& stop) { watch(stop); }) {}

Listener::~Listener() {
  watcher_.request_stop();
  watcher_.join();
  for (Connection& connection : connections_) connection.peer.hang_up();
  connections_.clear();
}

/// A thread that is running a statement cannot see its client hang up, so this one looks for it.
void Listener::watch(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    if (is_closing_) socket_ = Descriptor();
    connections_.remove_if([](const Connection& connection) { return connection.has_ended.load(); });
    std::vector<pollfd> watched{{.fd = socket_.get(), .events = POLLIN}};
    for (const Connection& each : connections_) {
      watched.push_back({.fd = each.peer.gone().stop_requested() ? -1 : each.peer.descriptor(), .events = POLLRDHUP});
    }
    poll(watched.data(), watched.size(), 100);
    auto event = watched.begin();
    for (Connection& each : connections_) {
      if ((++event)->revents != 0) each.peer.note_gone();
    }
    if (watched[0].revents != 0) accept_one();
  }
}

void Listener::accept_one() {
  constexpr std::size_t kToldOfLimit = 16;
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  Descriptor accepted(accept4(socket_.get(), address, &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!accepted && (errno == EMFILE || errno == ENFILE)) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  if (!accepted || count_ >= max_connections_ + kToldOfLimit) return;
  switch_on(accepted.get(), IPPROTO_TCP, TCP_NODELAY);
  switch_on(accepted.get(), SOL_SOCKET, SO_KEEPALIVE);

  Connection& connection = connections_.emplace_back(std::move(accepted), numeric(address, size));
  const auto finish = [this, &connection] {
    --count_;
    connection.has_ended = true;
  };
  try {
    connection.thread = std::jthread([this, &connection, finish, is_past_limit = ++count_ > max_connections_] {
      serve_(connection.peer, is_past_limit);
      connection.peer.part();
      finish();
    });
  } catch (const std::system_error&) {
    finish();  // The system has no more threads.
  }
}

}  // namespace dipper::net
