#include "spark/channel.h"

#include <nlohmann/json.hpp>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <system_error>

#include "common/error.h"

namespace dipper::spark {
namespace {

Error driver_gone() {
  return {ErrorCode::ServerUnreachable, "Spark's driver has ended",
          Hint{"spark.log in the home folder says why; the next statement starts another"}};
}

}  // namespace

Descriptor Channel::open() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error(ErrorCode::Busy, "cannot open a channel to Spark's driver: " + std::generic_category().message(errno));
  }
  socket_ = Descriptor(ends[0]);
  return Descriptor(ends[1]);
}

void Channel::send(std::string_view frame) {
  const std::uint64_t size = frame.size();
  for (std::string_view rest : {std::string_view(reinterpret_cast<const char*>(&size), sizeof size), frame}) {
    while (!rest.empty()) {
      const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) throw driver_gone();
      rest.remove_prefix(std::max<ssize_t>(sent, 0));
    }
  }
}

void Channel::send_json(const nlohmann::json& message) {
  send(message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

void Channel::send(const Descriptor& end) {
  const int number = end.get();
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof number)> control{};
  const msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  rights->cmsg_len = CMSG_LEN(sizeof number);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  if (sendmsg(socket_.get(), &message, MSG_NOSIGNAL) != 1) throw driver_gone();
}

bool Channel::wait(std::chrono::milliseconds patience) const {
  pollfd readable{socket_.get(), POLLIN};
  return poll(&readable, 1, static_cast<int>(patience.count())) > 0;
}

std::string Channel::receive() {
  std::uint64_t size = 0;
  receive(reinterpret_cast<char*>(&size), sizeof size);
  std::string frame(size, '\0');
  receive(frame.data(), size);
  return frame;
}

void Channel::receive(char* into, std::size_t size) {
  while (size > 0) {
    const ssize_t got = recv(socket_.get(), into, size, 0);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) throw driver_gone();
    into += got;
    size -= got;
  }
}

}  // namespace dipper::spark
