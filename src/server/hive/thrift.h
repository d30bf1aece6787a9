#pragma once

#include <thrift/TBase.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

/// Calls in Thrift's binary protocol, each with one struct as its argument and one as its result.
namespace dipper::server::hive {

/// Gives at least one byte, or 0 at the end.
using ByteSource = std::function<std::size_t(std::span<char> into)>;

struct CallHead {
  std::string method;
  std::int32_t sequence = 0;
};

/// One call as it arrives. It throws CorruptReply or LimitExceeded, after which the connection is of no use.
class IncomingCall {
 public:
  /// Reads the head.
  IncomingCall(ByteSource source, std::size_t max_bytes);

  [[nodiscard]] const CallHead& head() const { return head_; }
  /// Reads the rest. Null skips it.
  void read_argument(apache::thrift::TBase* argument);

 private:
  std::shared_ptr<apache::thrift::protocol::TProtocol> protocol_;
  CallHead head_;
};

enum class Fault : std::uint8_t { UnknownMethod, Protocol };

std::string reply_message(const CallHead& call, const apache::thrift::TBase& result);
std::string exception_message(const CallHead& call, Fault fault, const std::string& text);

}  // namespace dipper::server::hive
