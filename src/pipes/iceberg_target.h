#pragma once

#include <memory>

#include "pipes/target.h"

namespace dipper::pipes {

/// The target for a plan that has `target_metadata`.
std::unique_ptr<PipeTarget> open_iceberg_target(const WriteScope& scope, const catalog::Pipe& pipe,
                                                const PipePlan& plan);

}  // namespace dipper::pipes
