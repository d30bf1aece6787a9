#include "metastore/connection.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/big_endian.h"
#include "common/strings/text.h"
#include "formats/bytes.h"
#include "net/thrift.h"

namespace dipper::metastore {
namespace {

constexpr std::size_t kMaxReplyBytes = std::size_t{256} << 20;
constexpr std::size_t kChunkBytes = 64 << 10;

}  // namespace

Connection::Connection(const net::Address& address, std::optional<net::SaslIdentity> identity, const std::string& host,
                       const Wait& wait)
    : socket_(address, nullptr), identity_(std::move(identity)) {
  if (!identity_) return;
  sasl_.emplace(*identity_, host);
  log_in(wait);
}

void Connection::log_in(const Wait& wait) {
  using net::SaslStep;
  net::SaslClient& sasl = sasl_.value();
  socket_.send(net::sasl_message(SaslStep::Start, "GSSAPI"));
  socket_.send(net::sasl_message(SaslStep::Ok, sasl.start()));
  while (true) {
    const auto step = static_cast<SaslStep>(receive_all(1, wait)[0]);
    const std::string payload = receive_frame(wait).substr(4);
    if (step == SaslStep::Complete) return;
    if (step != SaslStep::Ok) {
      throw net::SecurityError(net::SecurityError::Cause::Sasl, "it refuses the login: " + excerpt(payload));
    }
    socket_.send(net::sasl_message(SaslStep::Ok, sasl.step(payload).value_or("")));
  }
}

std::string Connection::receive(std::size_t most, const Wait& wait) {
  const auto began = std::chrono::steady_clock::now();
  std::string bytes(std::min(most, kChunkBytes), '\0');
  while (true) {
    if (const std::size_t size = socket_.receive(bytes); size > 0) return bytes.substr(0, size);
    wait.cancellation.check();
    wait.cancellation.note_wait(began);
    if (std::chrono::steady_clock::now() - began > wait.patience) {
      throw net::ConnectionError(fmt::format("no answer came within {} ms", wait.patience.count()));
    }
    socket_.wait(std::chrono::milliseconds(50));
  }
}

std::string Connection::receive_all(std::size_t size, const Wait& wait) {
  std::string bytes;
  while (bytes.size() < size) bytes += receive(size - bytes.size(), wait);
  return bytes;
}

std::string Connection::receive_frame(const Wait& wait) {
  const std::string head = receive_all(4, wait);
  const auto size = static_cast<std::size_t>(formats::signed_number('\0' + head));
  if (size > kMaxReplyBytes) throw net::ConnectionError("it does not answer with SASL's frames");
  return head + receive_all(size, wait);
}

Connection::Reply Connection::call(const std::string& method, const Record& arguments, const Wait& wait) {
  const std::string message = net::whole_message({method, ++sequence_}, arguments);
  socket_.send(sasl_ ? sasl_->wrap(message) : message);
  std::string arrived;
  std::size_t taken = 0;
  const auto read = [&](std::span<char> into) {
    while (taken == arrived.size()) {
      arrived = sasl_ ? sasl_->unwrap(receive_frame(wait)) : receive(kChunkBytes, wait);
      taken = 0;
    }
    const std::size_t size = arrived.copy(into.data(), into.size(), taken);
    taken += size;
    return size;
  };
  try {
    net::IncomingMessage incoming(read, kMaxReplyBytes, /*max_items=*/INT32_MAX);
    Reply reply{.is_fault = incoming.head().kind == net::MessageKind::Exception};
    incoming.read_whole(reply.fields);
    if (incoming.head().sequence == sequence_ && incoming.head().kind != net::MessageKind::Call) return reply;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::CorruptReply) throw;
  }
  throw net::ConnectionError("it does not answer as a metastore does");
}

}  // namespace dipper::metastore
