#pragma once

#include "execution/instance.h"
#include "session/jobs.h"

namespace dipper::session {

/// A process's instance, with the jobs that run on it. The service must outlive its sessions. Thread-safe.
class Service : public execution::Instance {
 public:
  /// Throws Storage or InvalidArgument.
  Service(const Options& options, const NoticeSink& notice, Jobs::Options jobs = {})
      : execution::Instance(options, notice), jobs_(std::move(jobs)) {}

  Jobs& jobs() { return jobs_; }

 private:
  Jobs jobs_;
};

/// Finds what is bundled, and gives every thread that starts later a stack for the deepest query within the limits.
/// Call it first, and run sessions on such a thread.
void prepare_process();

}  // namespace dipper::session
