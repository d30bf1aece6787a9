#pragma once

#include <librdkafka/rdkafka.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "common/cancellation.h"
#include "common/config/properties.h"
#include "common/handle.h"
#include "kafka/client_config.h"

namespace dipper::kafka {

using Clock = std::chrono::steady_clock;

class Login;

/// A librdkafka handle that logs nothing, creates no topic unless told to, and remembers why connections fail.
/// Thread-safe.
class Client {
 public:
  using DeliveryCallback = void (*)(rd_kafka_t*, const rd_kafka_message_t*, void*);

  /// `settings` use librdkafka's names, and yield to the user's. Throws InvalidArgument.
  Client(rd_kafka_type_t type, const ClientConfig& config, std::shared_ptr<const Login> login, Properties settings,
         DeliveryCallback on_delivery = nullptr);
  ~Client() { closing_.request(); }

  [[nodiscard]] rd_kafka_t* get() const { return handle_.get(); }

  /// The bytes of all replies to Fetch so far, as they were sent.
  [[nodiscard]] std::uint64_t fetched_bytes() const { return fetched_bytes_; }

  /// The latest connection failure, with the broker's address.
  struct Failure {
    std::string description;
    Clock::time_point time;
    /// Failures so far.
    int count = 0;
    /// Whether the connection was made, and TLS or SASL then failed.
    bool of_login = false;
  };
  std::optional<Failure> last_failure();

 private:
  static void on_error(rd_kafka_t* handle, int code, const char* reason, void* client) noexcept;
  static void renew_msk_token(rd_kafka_t* handle, const char* unused, void* client) noexcept;

  std::shared_ptr<const Login> login_;
  std::string brokers_;
  /// Ends a wait for AWS's keys, which closing the handle would otherwise wait for.
  Cancellation closing_;
  std::atomic<std::uint64_t> fetched_bytes_ = 0;
  std::mutex mutex_;
  std::optional<Failure> last_failure_;
  Handle<rd_kafka_t, rd_kafka_destroy> handle_;
};

}  // namespace dipper::kafka
