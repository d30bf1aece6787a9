#pragma once

#include <cstdlib>
#include <string>

namespace dipper {

/// The variable's value, or the empty string if the variable is not set.
inline std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): none is added or removed once threads run.
  return value != nullptr ? value : "";
}

}  // namespace dipper
