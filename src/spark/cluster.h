#pragma once

#include <memory>
#include <string>

#include "common/cancellation.h"
#include "engine/tasks/cluster.h"
#include "spark/application.h"

namespace dipper::spark {

/// A Spark cluster for one attempt at a statement. `job_id` names the group of the statement's Spark jobs, and
/// `description` shows in Spark's web UI. The cancellation must outlive the cluster.
std::shared_ptr<engine::Cluster> cluster_for(std::shared_ptr<Application> application, std::string job_id,
                                             std::string description, const Cancellation& cancellation);

}  // namespace dipper::spark
