#include "session/memory_guard.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "common/memory/limit.h"

namespace dipper::session {
namespace {

using namespace std::chrono_literals;

/// How long freed pages stay at hand. `malloc` itself returns only the top of each heap, so under a steady load the
/// holes below would add up.
constexpr auto kKeptFor = 5s;

/// A job as it was at one moment, since its figures change while they are sorted.
struct Holder {
  std::shared_ptr<Job> job;
  std::int64_t bytes = 0;
  Job::Clock::duration idle_time{};
};

/// The jobs that hold memory, and have not been told to stop.
std::vector<Holder> holders_among(const Jobs& jobs) {
  std::vector<Holder> holders;
  for (const std::shared_ptr<Job>& job : jobs.under_way()) {
    const memory::Account& account = job->account();
    if (!account.is_closed() && account.bytes() > 0) holders.push_back({job, account.bytes(), job->idle_time()});
  }
  return holders;
}

std::int64_t demand() { return static_cast<std::int64_t>(memory::Limit::of_process().demand()); }

}  // namespace

MemoryGuard::MemoryGuard(engine::Database& database, Jobs& jobs)
    : database_(database), jobs_(jobs), limit_(static_cast<std::int64_t>(database.memory_limit())) {
  memory::Limit& limit = memory::Limit::of_process();
  limit.set(limit_);
  thread_ = std::jthread([this, &limit](const std::stop_token& stop) {
    for (auto due = Job::Clock::now() + kKeptFor; limit.await_shortage(stop, due); std::this_thread::sleep_for(10ms)) {
      if (Job::Clock::now() >= due) {
        database_.return_free_memory();
        due = Job::Clock::now() + kKeptFor;
      }
      relieve();
      limit.announce_relief();
    }
  });
}

MemoryGuard::~MemoryGuard() { memory::Limit::of_process().set(0); }

void MemoryGuard::relieve() {
  // The margins keep the guard from running again at once.
  const std::int64_t tolerated = limit_ / 100 * 97;
  const std::int64_t target = limit_ / 100 * 92;
  if (demand() <= tolerated) return;
  std::int64_t leaving = 0;
  for (const std::shared_ptr<Job>& job : jobs_.under_way()) {
    if (job->account().is_closed()) leaving += std::max<std::int64_t>(job->account().bytes(), 0);
  }
  database_.return_free_memory();
  if (demand() - leaving <= tolerated) return;
  database_.spill(demand() - leaving - target);
  database_.return_free_memory();
  if (const std::int64_t excess = demand() - leaving - target; excess > tolerated - target) {
    end_largest_jobs(excess - end_idle_results(limit_ / 8, excess));
  }
}

void MemoryGuard::limit_idle_results() { end_idle_results(limit_ / 3, INT64_MAX); }

std::int64_t MemoryGuard::end_idle_results(std::int64_t kept_bytes, std::int64_t wanted_bytes) {
  std::vector<Holder> idle = holders_among(jobs_);
  // Ending a small result would gain little.
  std::erase_if(idle, [](const Holder& each) { return each.idle_time < 100ms || each.bytes < 1 << 20; });
  std::ranges::sort(idle, std::greater(), &Holder::idle_time);
  std::int64_t held = 0;
  for (const Holder& each : idle) held += each.bytes;
  std::int64_t freed = 0;
  // The last one may be the only large result, whose client is merely slow.
  for (auto next = idle.begin(); idle.end() - next > 1 && held - freed > kept_bytes && freed < wanted_bytes; ++next) {
    next->job->cancel({ErrorCode::OutOfMemory, "the result was freed while it waited to be fetched, to save memory",
                       Hint{"run it again, and close the results that you no longer read; or raise --memory-limit"}});
    freed += next->bytes;
  }
  return freed;
}

void MemoryGuard::end_largest_jobs(std::int64_t wanted_bytes) {
  std::vector<Holder> holders = holders_among(jobs_);
  std::ranges::sort(holders, std::greater(), &Holder::bytes);
  for (const Holder& each : holders) {
    if (wanted_bytes <= 0 || each.bytes <= memory::Account::kSmallBytes) return;
    each.job->cancel(
        {ErrorCode::OutOfMemory,
         fmt::format("the query needs more memory than it may use: all statements share {} MiB", limit_ >> 20),
         Hint{"raise --memory-limit, lower --threads, or read fewer groups or columns at a time"}});
    wanted_bytes -= each.bytes;
  }
}

}  // namespace dipper::session
