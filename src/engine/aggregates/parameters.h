#pragma once

#include <fmt/format.h>

#include <charconv>
#include <string>
#include <string_view>
#include <vector>

#include "engine/functions/kernel.h"

/// An accumulator's parameters follow its overload's key, each after a colon, so they serialise with the plan.
namespace dipper::engine {

inline std::string with_parameters(std::string key, Parameters parameters) {
  for (const double parameter : parameters) key += fmt::format(":{}", parameter);
  return key;
}

inline std::vector<double> parameters_in(std::string_view key) {
  std::vector<double> parameters;
  for (std::size_t colon = key.find(':'); colon != std::string_view::npos; colon = key.find(':', colon + 1)) {
    std::from_chars(&key[colon] + 1, std::to_address(key.end()), parameters.emplace_back());
  }
  return parameters;
}

}  // namespace dipper::engine
