#include "net/thrift.h"

#include <fmt/format.h>
#include <thrift/TApplicationException.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TVirtualTransport.h>

#include "common/big_endian.h"
#include "common/error.h"

namespace dipper::net {
namespace {

namespace protocol = apache::thrift::protocol;
namespace transport = apache::thrift::transport;

class Inbound final : public transport::TVirtualTransport<Inbound> {
 public:
  Inbound(ByteSource source, std::size_t max_bytes) : source_(std::move(source)), max_bytes_(max_bytes) {}

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): that is how Thrift's transports are written.
  std::uint32_t read(std::uint8_t* into, std::uint32_t size) {
    if (size > max_bytes_ - taken_) {
      throw Error(ErrorCode::LimitExceeded, fmt::format("a call is longer than {} KiB", max_bytes_ >> 10));
    }
    const std::size_t got = source_({reinterpret_cast<char*>(into), size});
    taken_ += got;
    return got;
  }

 private:
  ByteSource source_;
  std::size_t max_bytes_;
  std::size_t taken_ = 0;
};

template <typename Step>
void reading_call(Step step) {
  try {
    step();
  } catch (const apache::thrift::TException& failure) {
    throw Error(ErrorCode::CorruptReply, fmt::format("a call is malformed or too long: {}", failure.what()));
  }
}

template <typename Body>
std::string message(const MessageHead& call, protocol::TMessageType type, Body body) {
  const auto bytes = std::make_shared<transport::TMemoryBuffer>();
  protocol::TBinaryProtocolT<transport::TMemoryBuffer> out(bytes);
  out.writeMessageBegin(call.method, type, call.sequence);
  body(out);
  out.writeMessageEnd();
  return bytes->getBufferAsString();
}

}  // namespace

IncomingMessage::IncomingMessage(ByteSource source, std::size_t max_bytes, std::int32_t max_items) {
  protocol_ = std::make_shared<protocol::TBinaryProtocol>(std::make_shared<Inbound>(std::move(source), max_bytes),
                                                          static_cast<std::int32_t>(max_bytes), max_items,
                                                          /*strict_read=*/true, /*strict_write=*/true);
  protocol::TMessageType type = protocol::T_CALL;
  reading_call([&] { protocol_->readMessageBegin(head_.method, type, head_.sequence); });
  head_.kind = static_cast<MessageKind>(type);
}

void IncomingMessage::read_whole(apache::thrift::TBase& fields) {
  reading_call([&] { fields.read(protocol_.get()); });
}

void IncomingMessage::read_argument(apache::thrift::TBase* argument) {
  reading_call([&] {
    std::string name;
    protocol::TType type{};
    std::int16_t field = 0;
    for (protocol_->readFieldBegin(name, type, field); type != protocol::T_STOP;
         protocol_->readFieldBegin(name, type, field)) {
      const bool is_wanted = field == 1 && type == protocol::T_STRUCT && argument != nullptr;
      is_wanted ? argument->read(protocol_.get()) : protocol_->skip(type);
    }
  });
}

std::string whole_message(const MessageHead& head, const apache::thrift::TBase& fields) {
  return message(head, static_cast<protocol::TMessageType>(head.kind),
                 [&](protocol::TProtocol& out) { fields.write(&out); });
}

std::string sasl_message(SaslStep step, const std::string& payload) {
  return static_cast<char>(step) + big_endian(payload.size(), 4) + payload;
}

std::string reply_message(const MessageHead& call, const apache::thrift::TBase& result) {
  return message(call, protocol::T_REPLY, [&](protocol::TProtocol& out) {
    out.writeFieldBegin("success", protocol::T_STRUCT, 0);
    result.write(&out);
    out.writeFieldStop();
  });
}

std::string exception_message(const MessageHead& call, Fault fault, const std::string& text) {
  using Exception = apache::thrift::TApplicationException;
  const Exception exception(fault == Fault::UnknownMethod ? Exception::UNKNOWN_METHOD : Exception::PROTOCOL_ERROR,
                            text);
  return message(call, protocol::T_EXCEPTION, [&](protocol::TProtocol& out) { exception.write(&out); });
}

}  // namespace dipper::net
