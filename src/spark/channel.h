#pragma once

#include <nlohmann/json_fwd.hpp>

#include <chrono>
#include <string>
#include <string_view>

#include "common/os/descriptor.h"

namespace dipper::spark {

/// One end of a local socket, on which each frame is its length and its bytes. `python/dipper/spark/channel.py` is the
/// other end. Calls throw ServerUnreachable once that is closed. Not thread-safe.
class Channel {
 public:
  /// The other end, for the driver.
  Descriptor open();

  void send(std::string_view frame);
  void send_json(const nlohmann::json& message);
  /// Passes on the other end of another channel.
  void send(const Descriptor& end);

  /// Whether a frame has begun to arrive, or the other end is closed.
  [[nodiscard]] bool wait(std::chrono::milliseconds patience) const;
  std::string receive();

 private:
  void receive(char* into, std::size_t size);

  Descriptor socket_;
};

}  // namespace dipper::spark
