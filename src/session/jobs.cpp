#include "session/jobs.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

namespace dipper::session {

std::string Jobs::new_id() {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  return fmt::format("{:%Y%m%d_%H%M%S}_{}", now, ++made_);
}

void Jobs::add(const std::shared_ptr<Job>& job) {
  if (is_closed_ && job->origin() == Job::Origin::User) {
    throw Error(ErrorCode::Busy, "the server is shutting down", Hint{"run the statement again when it is back"});
  }
  const std::scoped_lock lock(mutex_);
  under_way_.push_back(job);
}

void Jobs::retire(const std::shared_ptr<Job>& job) {
  constexpr std::size_t kMaxEnded = 1000;
  const Job::Status status = job->status();
  const bool is_listed = job->origin() == Job::Origin::User ||
                         (job->origin() == Job::Origin::Schedule && (status.error || status.stats.records_read > 0));
  if (is_listed && options_.on_end) options_.on_end(*job);
  std::shared_ptr<Job> oldest;  // It is freed outside the lock, which every statement needs.
  const std::scoped_lock lock(mutex_);
  std::erase(under_way_, job);
  if (is_listed) ended_.push_back(job);
  if (ended_.size() <= kMaxEnded) return;
  oldest = std::move(ended_.front());
  ended_.pop_front();
}

std::vector<std::shared_ptr<Job>> Jobs::listed() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Job>> jobs(ended_.begin(), ended_.end());
  std::ranges::copy_if(under_way_, std::back_inserter(jobs),
                       [](const auto& job) { return job->origin() != Job::Origin::Internal; });
  return jobs;
}

std::vector<std::shared_ptr<Job>> Jobs::under_way() const {
  const std::scoped_lock lock(mutex_);
  return under_way_;
}

void Jobs::enforce_timeouts() {
  for (const std::shared_ptr<Job>& job : under_way()) job->enforce_timeouts(options_.idle);
  const auto is_old = [&](const Job& job) {
    return std::chrono::system_clock::now() - job.started() - job.status().progress.elapsed > options_.listed;
  };
  const std::scoped_lock lock(mutex_);
  while (!ended_.empty() && is_old(*ended_.front())) ended_.pop_front();
}

QueryQueue* Jobs::queue_for(const Job& job, std::uint64_t rows) {
  if (job.origin() == Job::Origin::Schedule) return &scheduled_queue_;
  const bool is_long = job.origin() == Job::Origin::User && options_.running > 0 && rows > options_.short_rows;
  return is_long ? &users_queue_ : nullptr;
}

}  // namespace dipper::session
