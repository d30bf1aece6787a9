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

  /// Never empty.
  std::vector<hiveql::ScriptStatement> statements;
  /// The maximum number of rows in a result.
  std::uint64_t limit;
  /// Whether the text, including comments, holds a secret. A client should not store such a script.
  bool has_secret = false;

 private:
  session::Request common_;
};

/// As `error_object`, plus the script's `line`, and the `column` if the error has a position.
nlohmann::json placed_error(const Error& error, const hiveql::ScriptStatement& statement);

/// A job that is cancelled when its client hangs up, and closed when this object is destroyed.
class Attended {
 public:
  Attended(std::shared_ptr<session::Job> job, const std::stop_token& gone, std::uint64_t limit)
      : job_(std::move(job)), on_hang_up_(gone, Cancel{job_.get()}), left_(limit) {}
  Attended(const Attended&) = delete;
  Attended& operator=(const Attended&) = delete;
  ~Attended() { job_->close(); }  // NOLINT(bugprone-exception-escape): a job keeps its own failure.

  session::Job* operator->() const { return job_.get(); }
  /// Throws Error. Any other exception is converted to an Error.
  void run() const;
  /// Appends the text of the next rows within the limit. At the end, closes the job and returns false. Throws Error.
  bool print(formats::RowPrinter& printer, std::string& text);
  /// Computes the rows within the limit, and drops them. Throws Error.
  void drain();
  /// Whether the result had more rows than the limit.
  [[nodiscard]] bool is_cut() const { return is_cut_; }

 private:
  struct Cancel {
    session::Job* job;
    void operator()() const { job->cancel({ErrorCode::Cancelled, "the client hung up"}); }
  };

  /// Calls `fetch`, which takes a batch and returns its size, unless the limit was reached. False at the end.
  bool advance(const std::function<std::size_t()>& fetch);

  std::shared_ptr<session::Job> job_;
  std::stop_callback<Cancel> on_hang_up_;
  std::uint64_t left_;
  bool is_cut_ = false;
};

}  // namespace dipper::server::web
