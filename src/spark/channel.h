#pragma once

#include <nlohmann/json_fwd.hpp>

#include <chrono>
#include <string>
#include <string_view>

#include "common/os/descriptor.h"

namespace dipper::spark {

/// One end of a local socket that carries length-prefixed frames. `python/dipper/spark/channel.py` is the other end.
/// Calls throw ServerUnreachable once the other end is closed. Not thread-safe.
class Channel {
 public:
  /// Creates the socket, and returns its other end for the driver. Throws Busy if no socket can be created.
  Descriptor open();

  void send(std::string_view frame);
  void send_json(const nlohmann::json& message);
  /// Sends the descriptor that another channel's `open` returned.
  void send(const Descriptor& end);

  /// Waits up to `patience`, and returns whether a frame has begun to arrive or the other end is closed.
  [[nodiscard]] bool wait(std::chrono::milliseconds patience) const;
  std::string receive();

 private:
  void receive(char* into, std::size_t size);

  Descriptor socket_;
};

}  // namespace dipper::spark
