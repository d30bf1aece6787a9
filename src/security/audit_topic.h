#pragma once

#include <condition_variable>
#include <cstddef>
#include <future>
#include <mutex>
#include <string>
#include <vector>

#include "common/cancellation.h"
#include "kafka/cluster.h"

namespace dipper::security {

/// Sends lines to a topic at least once, without making anyone wait. Thread-safe.
class AuditTopic {
 public:
  /// Throws InvalidArgument.
  AuditTopic(std::string topic, const Properties& settings, NoticeSink notice);
  AuditTopic(const AuditTopic&) = delete;
  AuditTopic& operator=(const AuditTopic&) = delete;
  /// Gives what is left a few seconds.
  ~AuditTopic();

  /// Drops it if the brokers are too far behind.
  void add(std::string line);

 private:
  void run();
  /// Adds the waiting lines to a batch. False if there will be none.
  bool take(std::vector<std::string>& batch);

  std::string topic_;
  NoticeSink notice_;
  kafka::ClientConfig config_;
  Cancellation stopping_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::string> waiting_;
  std::size_t dropped_ = 0;
  bool is_closing_ = false;
  std::future<void> sender_;
};

}  // namespace dipper::security
