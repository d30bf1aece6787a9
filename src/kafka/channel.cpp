#include "kafka/channel.h"

#include <fmt/format.h>

#include <utility>

#include "kafka/wire.h"

namespace dipper::kafka {

RequestHeader Channel::next_header() {
  correlation_id_ = (correlation_id_ % INT32_MAX) + 1;
  return {correlation_id_, config_.client_id};
}

bool Channel::receive() {
  while (true) {
    if (!in_body_ && filled_ == 0) frame_.resize(sizeof(std::int32_t));
    while (filled_ < frame_.size()) {
      const std::size_t received = socket_.receive({frame_.data() + filled_, frame_.size() - filled_});
      if (received == 0) return false;
      filled_ += received;
      bytes_received_ += received;
    }
    filled_ = 0;
    if (std::exchange(in_body_, !in_body_)) return true;
    frame_.resize(announced_size());
  }
}

std::size_t Channel::announced_size() const {
  constexpr std::string_view kTlsAlert = "\x15\x03";
  // Room in a reply for everything but its records.
  constexpr std::size_t kEnvelopeBytes = std::size_t{8} << 20;
  if (bytes_received_ == frame_.size() && frame_.view().starts_with(kTlsAlert)) {
    throw net::SecurityError(net::SecurityError::Cause::Tls, "that port speaks TLS, and this client sent plain text");
  }
  const std::size_t size = WireReader(frame_.view()).fixed<std::uint32_t>();
  if (size > std::max<std::size_t>(config_.max_batch_bytes, config_.fetch_bytes) + kEnvelopeBytes) {
    throw Error(ErrorCode::LimitExceeded, fmt::format("the reply announces {} bytes", size),
                Hint{"raise dipper.kafka.max.batch.bytes if batches are that large"});
  }
  return size;
}

}  // namespace dipper::kafka
