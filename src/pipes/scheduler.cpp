#include "pipes/scheduler.h"

#include <algorithm>
#include <future>
#include <map>
#include <thread>

namespace dipper::pipes {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::system_clock;

/// Each run holds fetch buffers and row groups, so this bounds the memory.
constexpr std::ptrdiff_t kMaxRuns = 8;
constexpr auto kTick = 100ms;

/// What this process knows of a pipe. The catalog may not, because a full disk keeps it from recording a failure.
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

  [[nodiscard]] Clock::time_point due(const catalog::Pipe& pipe) const {
    // ALTER PIPE clears the error, and so ends the wait.
    const auto delay = delay_after(std::chrono::seconds(pipe.every_seconds), pipe.last_error.empty() ? 0 : failures);
    return std::max(last, Clock::time_point(std::chrono::microseconds(pipe.last_run))) + delay;
  }
};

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
    std::vector<catalog::Pipe> pipes = catalog.pipes();
    std::erase_if(pipes, [](const catalog::Pipe& pipe) { return pipe.paused || pipe.every_seconds == 0; });
    std::ranges::sort(pipes, {}, [&](const catalog::Pipe& pipe) { return slots[pipe.id].due(pipe); });
    for (catalog::Pipe& pipe : pipes) {
      Slot& slot = slots[pipe.id];
      if (running == kMaxRuns || slot.outcome.valid() || slot.due(pipe) > Clock::now()) continue;
      ++running;
      std::packaged_task<bool(std::stop_token)> task(std::bind_front(std::cref(run), std::move(pipe)));
      slot.last = Clock::now();
      slot.outcome = task.get_future();
      slot.thread = std::jthread(std::move(task));
    }
  }
  for (auto& [id, slot] : slots) slot.thread.request_stop();
}

}  // namespace dipper::pipes
