#pragma once

#include <thrift/TBase.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

/// Messages in Thrift's binary protocol, and the steps of its SASL transport.
namespace dipper::net {

/// Gives at least one byte, or 0 at the end.
using ByteSource = std::function<std::size_t(std::span<char> into)>;

enum class MessageKind : std::uint8_t { Call = 1, Reply, Exception, OneWay };

struct MessageHead {
  std::string method;
  std::int32_t sequence = 0;
  MessageKind kind = MessageKind::Call;
};

/// One message as it arrives. It throws CorruptReply or LimitExceeded, after which the connection is of no use.
class IncomingMessage {
 public:
  /// Reads the head.
  IncomingMessage(ByteSource source, std::size_t max_bytes, std::int32_t max_items = 10'000);

  [[nodiscard]] const MessageHead& head() const { return head_; }
  /// These read the rest: a call's only argument, which null skips, or all the fields.
  void read_argument(apache::thrift::TBase* argument);
  void read_whole(apache::thrift::TBase& fields);

 private:
  std::shared_ptr<apache::thrift::protocol::TProtocol> protocol_;
  MessageHead head_;
};

enum class Fault : std::uint8_t { UnknownMethod, Protocol };

std::string whole_message(const MessageHead& head, const apache::thrift::TBase& fields);
std::string reply_message(const MessageHead& call, const apache::thrift::TBase& result);
std::string exception_message(const MessageHead& call, Fault fault, const std::string& text);

enum class SaslStep : char { Start = 1, Ok = 2, Bad = 3, Complete = 5 };
std::string sasl_message(SaslStep step, const std::string& payload);

}  // namespace dipper::net
