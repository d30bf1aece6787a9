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

/// Sends lines to a topic at least once, without blocking the caller. Thread-safe.
class AuditTopic {
 public:
  /// Throws InvalidArgument.
  AuditTopic(std::string topic, const Properties& settings, NoticeSink notice);
  AuditTopic(const AuditTopic&) = delete;
  AuditTopic& operator=(const AuditTopic&) = delete;
  /// Waits a few seconds for the remaining lines to be sent.
  ~AuditTopic();

  /// Drops the line if too many lines are already waiting for the brokers.
  void add(std::string line);

 private:
  void run();
  /// Waits for lines, and moves them to `batch`. Returns false when closing with no lines left.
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
