#pragma once

#include <memory>

#include "engine/tasks/cluster.h"

namespace dipper::session {

class State;

/// How the statement's settings spread its queries over a cluster.
engine::Distribution distribution_over(std::shared_ptr<engine::Cluster> cluster, State& state);
/// The application that the statement's settings name. It may still be starting. Throws ServerUnreachable.
std::shared_ptr<engine::Cluster> spark_for(State& state);

}  // namespace dipper::session
