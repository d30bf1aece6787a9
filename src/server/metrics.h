#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "session/jobs.h"

namespace dipper::server {

/// What the server has done since its start. Thread-safe.
class Metrics {
 public:
  void count_job(const session::Job::Status& status);
  void count_connection(std::string_view frontend, int change);
  void count_refusal(std::string_view frontend);

  /// The metrics in Prometheus's text format.
  [[nodiscard]] std::string page(const session::Jobs& jobs) const;

 private:
  static constexpr std::array kBucketSeconds{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0, 600.0};
  using Labelled = std::map<std::string_view, std::int64_t>;

  mutable std::mutex mutex_;
  Labelled ended_{{"FINISHED", 0}, {"FAILED", 0}, {"CANCELLED", 0}, {"TIMED_OUT", 0}};
  Labelled connections_;
  Labelled refusals_;
  std::array<std::uint64_t, kBucketSeconds.size()> buckets_{};
  std::uint64_t jobs_ = 0;
  double seconds_ = 0;
  execution::Stats totals_;
};

}  // namespace dipper::server
