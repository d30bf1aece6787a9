#pragma once

#include <dipper/dipper.h>

#include <chrono>
#include <exception>
#include <future>
#include <string_view>

#include "common/error.h"
#include "session/job.h"

/// Helpers that implement the C interface, `dipper/dipper.h`.
namespace dipper::capi {

dipper_error* to_c(const Error& error);

/// Runs a step on a thread with a large stack. Returns any exception as an error, and null on success.
template <typename Step>
dipper_error* at_boundary(Step step) noexcept {
  try {
    std::async(std::launch::async, step).get();
    return nullptr;
  } catch (const std::exception& failure) {
    return to_c(session::as_error(failure));
  }
}

/// Calls `add` with the room that is left, until there are `most` rows, `add` returns 0, or `patience` has passed. The
/// time limit keeps slow or very large rows from delaying a batch. Returns the row count.
template <typename Add>
std::size_t gather_rows(std::size_t most, std::chrono::milliseconds patience, Add add) {
  const auto due = std::chrono::steady_clock::now() + patience;
  std::size_t rows = 0;
  while (const std::size_t count = add(most - rows)) {
    rows += count;
    if (rows >= most || std::chrono::steady_clock::now() >= due) break;
  }
  return rows;
}

inline std::string_view view(dipper_text text) { return {text.data, text.size}; }

}  // namespace dipper::capi
