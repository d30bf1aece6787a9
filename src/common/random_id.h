#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <random>
#include <string>

namespace dipper {

/// `digits` random hexadecimal digits, for a name that no other process will choose. Not suitable as a secret.
inline std::string random_id(std::size_t digits = 16) {
  std::random_device random;
  std::string id;
  while (id.size() < digits) id += fmt::format("{:08x}", random());
  return id.substr(0, digits);
}

}  // namespace dipper
