#pragma once

#include <memory>

#include "engine/duck/cluster/batches.h"
#include "engine/tasks/cluster.h"
#include "engine/tasks/task_ledger.h"

/// Starts stages, and collects their tasks' reports as they arrive. Calls throw Error.
namespace dipper::engine::duck {

/// Starts the stage, and returns its output for the driver to read.
std::shared_ptr<Batches> start_gathering(const Stage& stage, const Distribution& distribution);
/// Runs the stage and blocks until it is done. The output stays on the cluster while the returned run lives.
std::unique_ptr<ClusterRun> run_to_end(const Stage& stage, const Distribution& distribution,
                                       const Cancellation& cancellation);

}  // namespace dipper::engine::duck
