#pragma once

#include <memory>

#include "engine/duck/cluster/batches.h"
#include "engine/tasks/cluster.h"
#include "engine/tasks/task_ledger.h"

/// Starts stages, and takes their reports as they come. Calls throw Error.
namespace dipper::engine::duck {

/// The stage's output, for the driver.
std::shared_ptr<Batches> start_gathering(const Stage& stage, const Distribution& distribution);
/// Returns when the stage is done. Its output stays on the cluster for as long as the run lives.
std::unique_ptr<ClusterRun> run_to_end(const Stage& stage, const Distribution& distribution,
                                       const Cancellation& cancellation);

}  // namespace dipper::engine::duck
