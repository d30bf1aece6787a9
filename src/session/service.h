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

/// Locates the bundled files, and gives every thread started later a stack large enough for the deepest allowed query.
/// Call this first, and run sessions on a thread that was started afterwards.
void prepare_process();

}  // namespace dipper::session
