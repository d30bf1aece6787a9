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
  /// For the log.
  std::string name;
  std::string statement;
  std::chrono::seconds period;
  /// As far as the catalog knows.
  std::chrono::system_clock::time_point last_run;
  /// Whether earlier failures no longer count, as after ALTER PIPE.
  bool is_mended = false;
  /// Whether it runs with a user's grants.
  bool needs_grants = false;
};

/// Does a chore once, and returns whether that went well. It must return soon after a stop is requested, and not throw.
using Runner = std::function<bool(const ScheduledTask& scheduled, const std::stop_token& stop)>;

/// The time from one run's start to the next, or from its end after failures. Each failure in a row doubles it, up to
/// five minutes or the chore's own period.
std::chrono::seconds delay_after(std::chrono::seconds period, int failures);

/// Runs each chore with a schedule when it is due, on a thread of its own so that a slow one holds up no other. It sees
/// other processes' changes to the catalog. Returns once a stop is requested and the runs have ended. Throws Storage.
void run_schedules(catalog::Catalog& catalog, const Runner& run, const std::stop_token& stop);

}  // namespace dipper::pipes
