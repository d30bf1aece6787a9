#pragma once

#include <stop_token>

#include "execution/settings.h"
#include "session/job.h"
#include "session/service.h"

namespace dipper::session {

/// Runs each scheduled task in its own session with these settings, until a stop is requested. A stop cancels the steps
/// that are under way. `log` gets a line for each run that read records or failed, and may be called from any thread.
/// Throws Storage.
void run_scheduled_tasks(Service& service, const Settings& settings, const NoticeSink& log,
                         const std::stop_token& stop);

}  // namespace dipper::session
