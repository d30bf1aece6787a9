// What a client sends to the PostgreSQL door, over a pair of sockets. The server's answers must be whole messages.
#include <sys/socket.h>

#include <array>

#include "common/strings/utf8.h"
#include "server/postgres/wire.h"
#include "target.h"

namespace dipper::fuzz {
namespace {

namespace pg = server::postgres;

constexpr std::size_t kMostFrameBytes = 8192;

/// Reads the fields that the protocol gives a message of its type.
std::string read_fields(pg::Message& message) {
  const auto skip_list = [&](auto skip) {
    for (int count = message.uint16(); count > 0; --count) skip();
  };
  if (message.type == 0) message.int32();
  if (message.type == 'D' || message.type == 'C') message.bytes(1);
  std::string text = message.rest().empty() ? "" : message.text();
  while (message.type == 0 && !text.empty()) text = message.text();
  if (message.type == 'P' || message.type == 'B') text = message.text();
  if (message.type == 'P') skip_list([&] { message.int32(); });
  if (message.type == 'B') {
    skip_list([&] { message.uint16(); });
    skip_list([&] {
      if (const std::int32_t size = message.int32(); size != -1) text += message.bytes(size);
    });
    skip_list([&] { message.uint16(); });
  }
  if (message.type == 'E') message.int32();
  return text;
}

/// Whatever text an error quotes, the client must find its fields and no others.
void check_error(pg::Wire& server, pg::Wire& client, const std::string& text) {
  server.send_error(Error(ErrorCode::Syntax, text, Hint{"?" + text}, Position{text.size() / 2}), text + ';');
  server.flush();
  without_error("an error is a whole message", text, [&] {
    pg::Message error = client.receive(8 * kMostFrameBytes);
    std::string tags;
    for (std::string field = error.text(); !field.empty(); field = error.text()) {
      require_same(field, utf8::repair(field), "an error is UTF-8");
      tags += field[0];
    }
    require_same(error.type + tags + std::string(error.rest()), "ESVCMHP", "an error has only its own fields");
  });
}

void parse_frames(std::string_view input) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0, "there are sockets");
  net::Peer near(Descriptor{ends[0]}, "server");
  net::Peer far(Descriptor{ends[1]}, "client");
  far.write(input.substr(0, kMostFrameBytes));
  shutdown(far.descriptor(), SHUT_WR);
  pg::Wire server(near);
  pg::Wire client(far);
  try {
    pg::Message message = server.receive_startup(nullptr);
    // Each request for encryption was declined with one byte.
    std::array<char, 4> declined{};
    recv(far.descriptor(), declined.data(), declined.size(), 0);
    for (; message.type != 'X'; message = server.receive(kMostFrameBytes)) {
      check_error(server, client, read_fields(message));
    }
  } catch (const net::PeerClosed&) {
    throw Error(ErrorCode::CorruptReply, "the client has left");
  }
}

std::vector<std::string> frame_seeds() {
  using pg::c_text, pg::int16, pg::int32;
  const auto sized = [](const std::string& body) { return int32(std::ssize(body) + 4) + body; };
  const std::string startup = sized(int32(3 << 16) + c_text("user") + c_text("ann") + c_text(""));
  const std::string end = 'X' + sized("");
  const std::string values = int16(1) + int16(0) + int16(2) + int32(2) + "ab" + int32(-1) + int16(0);
  return {startup + 'Q' + sized(c_text("SELECT 'é語'")) + end,
          sized(int32(80877104)) + sized(int32(80877103)) + startup + 'p' + sized(c_text("secret")) + end,
          startup + 'P' + sized(c_text("s") + c_text("SELECT $1, $2") + int16(1) + int32(25)) + 'B' +
              sized(c_text("p") + c_text("s") + values) + 'D' + sized("P" + c_text("p")) + 'E' +
              sized(c_text("p") + int32(1)) + 'S' + sized("") + end};
}

const Target kPostgres("postgres", frame_seeds, parse_frames);

}  // namespace
}  // namespace dipper::fuzz
