#pragma once

#include <dipper/dipper.h>

#include <exception>
#include <future>
#include <string_view>

#include "common/error.h"
#include "session/job.h"

/// The C interface, `dipper/dipper.h`.
namespace dipper::capi {

dipper_error* to_c(const Error& error);

/// Runs a step on a thread with a large stack, and lets no exception out.
template <typename Step>
dipper_error* at_boundary(Step step) noexcept {
  try {
    std::async(std::launch::async, step).get();
    return nullptr;
  } catch (const std::exception& failure) {
    return to_c(session::as_error(failure));
  }
}

inline std::string_view view(dipper_text text) { return {text.data, text.size}; }

}  // namespace dipper::capi
