#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pipes/plan.h"

namespace dipper::pipes {

/// How far a pipe is behind its source.
struct Lag {
  /// Empty if the pipe's body no longer compiles.
  std::string source;
  Position position;
  /// The offsets that the pipe has not read. Empty if that is unknown, and `problem` then says why.
  std::optional<std::int64_t> offsets;
  std::string problem;
  /// Whether a mask or a row filter applies to what the pipe reads.
  bool is_restricted = false;
};

/// Each pipe's lag. Clusters and topics are asked side by side, and a silent cluster only once. Throws Cancelled.
std::vector<Lag> lags_of(const ReadScope& scope, const std::vector<catalog::Pipe>& pipes);

}  // namespace dipper::pipes
