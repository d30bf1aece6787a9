#pragma once

#include <memory>
#include <string>

#include "common/cancellation.h"
#include "engine/tasks/cluster.h"
#include "spark/application.h"

namespace dipper::spark {

/// Spark for one attempt at a statement, whose job id is the group of its Spark jobs. The description shows on Spark's
/// pages. The cancellation must outlive it.
std::shared_ptr<engine::Cluster> cluster_for(std::shared_ptr<Application> application, std::string job_id,
                                             std::string description, const Cancellation& cancellation);

}  // namespace dipper::spark
