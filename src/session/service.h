#pragma once

#include <optional>

#include "execution/instance.h"
#include "session/jobs.h"
#include "session/memory_guard.h"

namespace dipper::session {

/// A process's instance, with the jobs that run on it. The service must outlive its sessions. Thread-safe.
class Service : public execution::Instance {
 public:
  /// Throws Storage or InvalidArgument.
  Service(const Options& options, const NoticeSink& notice, Jobs::Options jobs = {});

  Jobs& jobs() { return jobs_; }
  /// Enforces the jobs' timeouts, and the memory limit of idle results. Call several times a second.
  void enforce_limits();

 private:
  Jobs jobs_;
  /// Empty unless the process is Dipper's own.
  std::optional<MemoryGuard> memory_guard_;
};

/// Locates the bundled files, and gives every thread started later a stack large enough for the deepest allowed query.
/// Call this first, and run sessions on a thread that was started afterwards.
void prepare_process();

}  // namespace dipper::session
