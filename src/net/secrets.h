#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace dipper::net {

/// Bytes that nobody can guess.
std::string random_bytes(std::size_t count);
/// HMAC-SHA-256.
std::string signature(std::string_view key, std::string_view message);
/// Takes as long wherever they differ.
bool are_same_secret(std::string_view left, std::string_view right);

}  // namespace dipper::net
