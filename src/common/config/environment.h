#pragma once

#include <cstdlib>
#include <string>

namespace dipper {

/// Empty if it is not set.
inline std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): none is added or removed once threads run.
  return value != nullptr ? value : "";
}

}  // namespace dipper
