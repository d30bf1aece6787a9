// SHOW JOBS, SHOW LOG FOR JOB and KILL QUERY.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "session/dispatch.h"
#include "session/jobs.h"

namespace dipper::session {
namespace {

std::vector<std::shared_ptr<Job>> visible_jobs(const tables::CatalogScope& scope, Jobs& all) {
  const User& user = scope.context.session->user;
  std::vector<std::shared_ptr<Job>> jobs = all.listed();
  const bool sees_all = scope.context.checks_grants() ? scope.access.is_admin() : user.is_admin;
  std::erase_if(jobs, [&](const auto& job) {
    return job->id() == scope.context.job_id || (!sees_all && job->user().name != user.name);
  });
  return jobs;
}

std::shared_ptr<Job> require_job(const tables::CatalogScope& scope, Jobs& all, const std::string& id) {
  const std::vector<std::shared_ptr<Job>> jobs = visible_jobs(scope, all);
  const auto found = std::ranges::find(jobs, trim(id), &Job::id);
  if (found != jobs.end()) return *found;
  throw Error(ErrorCode::UnknownName, fmt::format("{} has no job {}", scope.context.session->user.name, excerpt(id)),
              Hint{"SHOW JOBS lists them"});
}

std::vector<Value> job_row(const Job& job, const formats::TimeZone& zone) {
  const Job::Status status = job.status();
  const auto count = [](auto number) { return Value::of_integer(static_cast<std::int64_t>(number)); };
  const std::chrono::microseconds started =
      std::chrono::floor<std::chrono::milliseconds>(job.started().time_since_epoch());
  Value::Items workers;
  for (const auto& [name, done] : status.progress.tasks.workers) {
    workers.push_back(Value::of_items({Value::of_text(utf8::repair(name)), count(done.all)}));
  }
  return {Value::of_text(job.id()),
          Value::of_text(job.user().name),
          Value::of_text(job.user().real_name),
          Value::of_text(std::string(phase_name(status.phase))),
          Value::of_integer(zone.to_local(started.count())),
          count(status.stats.elapsed_ms),
          count(status.progress.splits_done),
          count(status.progress.splits_planned),
          count(status.stats.records_read),
          count(status.stats.rows),
          Value::of_text(job.statement()),
          status.error ? Value::of_text(utf8::repair(status.error->what())) : Value(),
          count(status.progress.tasks.done),
          count(status.progress.tasks.planned),
          Value::of_items(std::move(workers))};
}

}  // namespace

Result show_jobs(const tables::CatalogScope& scope, Jobs& all, const hiveql::ShowJobs& show) {
  if (show.log_of) return execution::document_result("log", require_job(scope, all, *show.log_of)->log());
  std::vector<std::vector<Value>> rows;
  for (const std::shared_ptr<Job>& job : visible_jobs(scope, all)) rows.push_back(job_row(*job, scope.dialect.zone));
  return execution::values_result({{"id", Kind::String},
                                   {"user", Kind::String},
                                   {"logged_in_user", Kind::String},
                                   {"state", Kind::String},
                                   {"started", Kind::Timestamp},
                                   {"elapsed_ms", Kind::BigInt},
                                   {"splits_done", Kind::BigInt},
                                   {"splits", Kind::BigInt},
                                   {"records_read", Kind::BigInt},
                                   {"rows", Kind::BigInt},
                                   {"statement", Kind::String},
                                   {"error", Kind::String},
                                   {"tasks_done", Kind::BigInt},
                                   {"tasks", Kind::BigInt},
                                   {"workers", Type::map(Kind::String, Kind::BigInt)}},
                                  std::move(rows));
}

Result kill_query(const tables::CatalogScope& scope, Jobs& all, const hiveql::KillQuery& kill) {
  std::vector<std::shared_ptr<Job>> jobs;
  for (const std::string& id : kill.ids) jobs.push_back(require_job(scope, all, id));
  for (const std::shared_ptr<Job>& job : jobs) {
    if (job->status().has_ended()) scope.context.notice(fmt::format("the job {} had already ended", job->id()));
    job->cancel(
        {ErrorCode::Cancelled, fmt::format("the statement was killed by {}", scope.context.session->user.name)});
  }
  return {};
}

}  // namespace dipper::session
