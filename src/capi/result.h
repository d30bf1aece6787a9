#pragma once

#include <duckdb/common/arrow/arrow.hpp>

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "capi/boundary.h"
#include "session/jobs.h"

/// Runs a job on its own thread, which stays one batch ahead of the caller.
struct dipper_result {  // NOLINT(readability-identifier-naming)
  dipper_result(std::shared_ptr<dipper::session::Job> of, dipper::session::Jobs& among);
  dipper_result(const dipper_result&) = delete;
  dipper_result& operator=(const dipper_result&) = delete;
  ~dipper_result();

  /// Throws the statement's Error.
  dipper_state wait(std::chrono::milliseconds patience);
  ArrowArray take();

  const std::shared_ptr<dipper::session::Job> job;
  /// The type names of the result's columns. Set once `wait` has seen the statement leave DIPPER_WORKING.
  std::vector<std::string> type_names;

 private:
  void produce(const std::stop_token& stop);

  dipper::session::Jobs& jobs_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  /// The next batch. `batch_.release` is null while no batch is ready.
  ArrowArray batch_{};
  bool is_done_ = false;
  std::optional<dipper::Error> error_;
  std::jthread producer_;
};
