#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <string>

#include "catalog/catalog.h"

namespace dipper::pipes {

/// A pipe to run, an index to bring up to date, or the trash to empty.
struct ScheduledTask {
  std::string id;
  /// The name in the log.
  std::string name;
  std::string statement;
  std::chrono::seconds period;
  /// The last run that the catalog has recorded.
  std::chrono::system_clock::time_point last_run;
  /// Whether earlier failures no longer count, as after ALTER PIPE.
  bool is_mended = false;
  /// Whether the task runs with a user's grants.
  bool needs_grants = false;
};

/// Runs a scheduled task once, and returns whether it succeeded. Must return soon after a stop, and must not throw.
using Runner = std::function<bool(const ScheduledTask& scheduled, const std::stop_token& stop)>;

/// The delay before the next run, counted from the last run's start, or from its end after a failure. Each consecutive
/// failure doubles the delay, up to five minutes or the task's period, whichever is longer.
std::chrono::seconds delay_after(std::chrono::seconds period, int failures);

/// Runs each scheduled task when due, on its own thread so that a slow task delays no other. Other processes' catalog
/// changes are picked up. Returns once a stop is requested and the runs have ended. Throws Storage.
void run_schedules(catalog::Catalog& catalog, const Runner& run, const std::stop_token& stop);

}  // namespace dipper::pipes
