#include "session/service.h"

#include <pthread.h>

#include "common/memory/heap.h"
#include "net/bundle.h"

namespace dipper::session {

Service::Service(const Options& options, const NoticeSink& notice, Jobs::Options jobs)
    : execution::Instance(options, notice), jobs_(std::move(jobs)) {
  if (!options.owns_process) return;
  if (options.server_settings.empty()) memory::tune_heap_for_shell(database().memory_limit());
  memory_guard_.emplace(database(), jobs_);
}

void Service::enforce_limits() {
  jobs_.enforce_timeouts();
  if (memory_guard_) memory_guard_->limit_idle_results();
}

void prepare_process() {
  net::use_bundle();
  constexpr std::size_t kStackBytes = std::size_t{256} << 20;  // Only the pages that are used take memory.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

}  // namespace dipper::session
