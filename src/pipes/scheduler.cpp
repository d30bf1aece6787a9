#include "pipes/scheduler.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <map>
#include <thread>

#include "hiveql/printer.h"

namespace dipper::pipes {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::system_clock;

/// The most threads. Few of them work at once: the others wait for a slot, or for a cluster that is silent.
constexpr std::ptrdiff_t kMaxRuns = 256;
constexpr auto kTick = 100ms;

/// This process's record of a scheduled task. The catalog may lack a failure, because a full disk prevents writing it.
struct Slot {
  Clock::time_point last;
  int failures = 0;
  std::future<bool> outcome;
  /// Its end stops the run.
  std::jthread thread;

  void collect() {
    if (!outcome.valid() || outcome.wait_for(0s) != std::future_status::ready) return;
    failures = outcome.get() ? 0 : failures + 1;
    if (failures > 0) last = Clock::now();
  }

  [[nodiscard]] Clock::time_point due(const ScheduledTask& scheduled) const {
    return std::max(last, scheduled.last_run) + delay_after(scheduled.period, scheduled.is_mended ? 0 : failures);
  }
};

std::vector<ScheduledTask> scheduled_tasks(catalog::Catalog& catalog) {
  std::vector<ScheduledTask> tasks;
  for (const catalog::Pipe& pipe : catalog.pipes().list()) {
    if (pipe.paused || pipe.every_seconds == 0) continue;
    tasks.push_back({pipe.id, fmt::format("{}.{}", pipe.database, pipe.name),
                     "RUN PIPE " + hiveql::print(hiveql::TableName{pipe.database, pipe.name}),
                     std::chrono::seconds(pipe.every_seconds),
                     Clock::time_point(std::chrono::microseconds(pipe.last_run)), pipe.last_error.empty(),
                     !pipe.owner.empty() && !pipe.skips_grants});
  }
  for (const catalog::Index& index : catalog.indexes().list(std::nullopt)) {
    if (index.every_seconds == 0) continue;
    tasks.push_back({index.id, fmt::format("index {} on {}.{}", index.name, index.database, index.table),
                     fmt::format("ALTER INDEX {} ON {} REBUILD", hiveql::quote_name(index.name),
                                 hiveql::print(hiveql::TableName{index.database, index.table})),
                     std::chrono::seconds(index.every_seconds)});
  }
  if (!catalog.trash().list(Clock::now().time_since_epoch() / 1ms).empty()) {
    tasks.push_back({"trash", "the trash", "PURGE EXPIRED", 2s});
  }
  return tasks;
}

}  // namespace

std::chrono::seconds delay_after(std::chrono::seconds period, int failures) {
  constexpr std::chrono::seconds kLongest = 5min;
  return std::min(period * (1 << std::min(failures, 16)), std::max(period, kLongest));
}

void run_schedules(catalog::Catalog& catalog, const Runner& run, const std::stop_token& stop) {
  std::map<std::string, Slot> slots;
  for (; !stop.stop_requested(); std::this_thread::sleep_for(kTick)) {
    for (auto& [id, slot] : slots) slot.collect();
    auto running = std::ranges::count_if(slots, [](const auto& entry) { return entry.second.outcome.valid(); });
    std::vector<ScheduledTask> tasks = scheduled_tasks(catalog);
    std::ranges::sort(tasks, {}, [&](const ScheduledTask& scheduled) { return slots[scheduled.id].due(scheduled); });
    for (ScheduledTask& scheduled : tasks) {
      Slot& slot = slots[scheduled.id];
      // Tasks that keep failing leave threads for the others.
      const std::ptrdiff_t most = slot.failures > 0 && !scheduled.is_mended ? kMaxRuns / 2 : kMaxRuns;
      if (running >= most || slot.outcome.valid() || slot.due(scheduled) > Clock::now()) continue;
      ++running;
      std::packaged_task<bool(std::stop_token)> task(std::bind_front(std::cref(run), std::move(scheduled)));
      slot.last = Clock::now();
      slot.outcome = task.get_future();
      slot.thread = std::jthread(std::move(task));
    }
  }
  for (auto& [id, slot] : slots) slot.thread.request_stop();
}

}  // namespace dipper::pipes
