#pragma once

#include <stop_token>

#include "execution/settings.h"
#include "session/job.h"
#include "session/service.h"

namespace dipper::session {

/// Runs each pipe and refreshes each index that has a schedule, in a session of its own with these settings, until a
/// stop is requested. That cancels the steps that are under way. `log` gets a line for each run that read records or
/// failed, from any thread. Throws Storage.
void run_scheduled_tasks(Service& service, const Settings& settings, const NoticeSink& log,
                         const std::stop_token& stop);

}  // namespace dipper::session
