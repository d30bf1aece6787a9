#pragma once

#include <cstdint>
#include <vector>

#include "hiveql/script.h"
#include "server/web/call.h"

namespace dipper::server::web {

/// The statements that a request's body holds, and how they are to run.
struct Script {
  /// Throws Error.
  explicit Script(const Call& call);

  [[nodiscard]] session::Request request_for(const hiveql::ScriptStatement& statement) const;

  /// At least one.
  std::vector<hiveql::ScriptStatement> statements;
  /// The most rows of a result.
  std::uint64_t limit;
  /// Whether its text, comments included, holds one, so that a client should not store it.
  bool has_secret = false;

 private:
  session::Request common_;
};

/// As `error_object`, with the `line` of the script, and the `column` if the fault has one place.
nlohmann::json placed_error(const Error& error, const hiveql::ScriptStatement& statement);

/// A job that is cancelled when its client hangs up, and closed when this ends.
class Attended {
 public:
  Attended(std::shared_ptr<session::Job> job, const std::stop_token& gone, std::uint64_t limit)
      : job_(std::move(job)), on_hang_up_(gone, Cancel{job_.get()}), left_(limit) {}
  Attended(const Attended&) = delete;
  Attended& operator=(const Attended&) = delete;
  ~Attended() { job_->close(); }  // NOLINT(bugprone-exception-escape): a job keeps its own failure.

  session::Job* operator->() const { return job_.get(); }
  /// Throws Error, also for a fault of Dipper's own.
  void run() const;
  /// Shows `take` the next rows within the limit. False at their end, when the job has ended too. Throws likewise.
  bool fetch(const std::function<void(const formats::RowsView&)>& take);
  /// Whether the result had more rows than the limit.
  [[nodiscard]] bool is_cut() const { return is_cut_; }

 private:
  struct Cancel {
    session::Job* job;
    void operator()() const { job->cancel({ErrorCode::Cancelled, "the client hung up"}); }
  };

  std::shared_ptr<session::Job> job_;
  std::stop_callback<Cancel> on_hang_up_;
  std::uint64_t left_;
  bool is_cut_ = false;
};

}  // namespace dipper::server::web
