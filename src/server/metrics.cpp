#include "server/metrics.h"

#include <fmt/format.h>

#include <filesystem>

#include "common/memory/limit.h"

namespace dipper::server {

void Metrics::count_job(const session::Job::Status& status) {
  const double seconds = status.stats.elapsed_ms / 1000;
  const std::scoped_lock lock(mutex_);
  ++ended_[session::phase_name(status.phase)];
  for (std::size_t index = 0; index < buckets_.size(); ++index) {
    buckets_.at(index) += seconds <= kBucketSeconds.at(index) ? 1 : 0;
  }
  ++jobs_;
  seconds_ += seconds;
  totals_.rows += status.stats.rows;
  totals_.records_read += status.stats.records_read;
  totals_.bytes_fetched += status.stats.bytes_fetched;
  totals_.bad_records += status.stats.bad_records;
}

void Metrics::count_connection(std::string_view frontend, int change) {
  const std::scoped_lock lock(mutex_);
  connections_[frontend] += change;
  refusals_.emplace(frontend, 0);
}

void Metrics::count_refusal(std::string_view frontend) {
  const std::scoped_lock lock(mutex_);
  ++refusals_[frontend];
}

std::string Metrics::page(const session::Jobs& jobs) const {
  Labelled under_way{{"COMPILING", 0}, {"QUEUED", 0}, {"RUNNING", 0}, {"FETCHING", 0}};
  for (const auto& job : jobs.under_way()) {
    if (const session::Job::Status status = job->status(); !status.has_ended()) {
      ++under_way[session::phase_name(status.phase)];
    }
  }
  std::error_code unknown;
  const auto descriptors = std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd", unknown));

  std::string text;
  const auto begin = [&](std::string_view name, std::string_view type, std::string_view help) {
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  };
  const auto single = [&](std::string_view name, std::string_view help, auto value) {
    begin(name, name.ends_with("_total") ? "counter" : "gauge", help);
    text += fmt::format("{} {}\n", name, value);
  };
  const auto labelled = [&](std::string_view name, std::string_view help, std::string_view label,
                            const Labelled& values) {
    begin(name, name.ends_with("_total") ? "counter" : "gauge", help);
    for (const auto& [key, value] : values) text += fmt::format("{}{{{}=\"{}\"}} {}\n", name, label, key, value);
  };
  const std::scoped_lock lock(mutex_);
  labelled("dipper_connections", "Open connections.", "door", connections_);
  labelled("dipper_refusals_total", "Connections and logins that were refused.", "door", refusals_);
  labelled("dipper_jobs", "Jobs under way.", "state", under_way);
  labelled("dipper_jobs_ended_total", "Jobs that have ended.", "state", ended_);
  begin("dipper_job_seconds", "histogram", "From a job's start to its last row.");
  for (std::size_t index = 0; index < buckets_.size(); ++index) {
    text += fmt::format("dipper_job_seconds_bucket{{le=\"{}\"}} {}\n", kBucketSeconds.at(index), buckets_.at(index));
  }
  text += fmt::format(
      "dipper_job_seconds_bucket{{le=\"+Inf\"}} {0}\ndipper_job_seconds_sum {1}\ndipper_job_seconds_count {0}\n", jobs_,
      seconds_);
  single("dipper_rows_total", "Rows returned or written.", totals_.rows);
  single("dipper_records_read_total", "Records read from topics.", totals_.records_read);
  single("dipper_fetched_bytes_total", "Bytes fetched from brokers.", totals_.bytes_fetched);
  single("dipper_bad_records_total", "Records skipped or read with NULLs.", totals_.bad_records);
  single("process_resident_memory_bytes", "Resident memory.", memory::resident_bytes());
  single("dipper_memory_limit_bytes", "The limit on resident memory.", memory::Limit::of_process().bytes());
  single("process_open_fds", "Open file descriptors.", descriptors);
  return text;
}

}  // namespace dipper::server
