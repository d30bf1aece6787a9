#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>

namespace dipper::bench {

/// Makes the JSON record at a place in a topic.
using Generator = std::string (*)(std::mt19937_64& random, std::int64_t index);

/// Throws std::out_of_range for a name that no shape has.
Generator generator_of(std::string_view shape);

}  // namespace dipper::bench
