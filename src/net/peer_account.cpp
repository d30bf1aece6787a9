// Asks the kernel, through sock_diag, who owns the client's socket.
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstring>

#include "net/peer.h"

namespace dipper::net {
namespace {

/// Copies one end of the connection into a socket's id, and returns its family.
std::uint8_t copy_end(int (*find_end)(int, sockaddr*, socklen_t*), int socket, __be16& port,
                      std::span<__be32, 4> address) {
  sockaddr_in6 end{};
  socklen_t size = sizeof end;
  find_end(socket, reinterpret_cast<sockaddr*>(&end), &size);
  port = end.sin6_port;
  if (end.sin6_family == AF_INET6) {
    std::memcpy(address.data(), &end.sin6_addr, sizeof end.sin6_addr);
  } else {
    sockaddr_in shorter{};
    std::memcpy(&shorter, &end, sizeof shorter);
    address[0] = shorter.sin_addr.s_addr;
  }
  return static_cast<std::uint8_t>(end.sin6_family);
}

}  // namespace

std::optional<uid_t> Peer::account() const {
  struct {
    nlmsghdr head;
    inet_diag_req_v2 body;
  } request{{.nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
            {.sdiag_protocol = IPPROTO_TCP, .idiag_states = UINT32_MAX}};
  inet_diag_sockid& id = request.body.id;
  request.body.sdiag_family = copy_end(getpeername, socket_.get(), id.idiag_sport, id.idiag_src);
  copy_end(getsockname, socket_.get(), id.idiag_dport, id.idiag_dst);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  struct {
    nlmsghdr head;
    inet_diag_msg body;
  } reply{};
  const Descriptor kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  const bool has_answered = kernel && ::send(kernel.get(), &request, sizeof request, 0) > 0 &&
                            recv(kernel.get(), &reply, sizeof reply, 0) == sizeof reply &&
                            reply.head.nlmsg_type == SOCK_DIAG_BY_FAMILY;
  // A closed socket shows as root's, and one that is gone as whatever listens on its port.
  if (!has_answered || reply.body.idiag_inode == 0 || reply.body.idiag_state == TCP_LISTEN) return std::nullopt;
  return reply.body.idiag_uid;
}

}  // namespace dipper::net
