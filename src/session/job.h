#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "execution/result.h"
#include "execution/settings.h"
#include "execution/user.h"

namespace dipper::session {

// A session's callers use these types too.
using execution::Progress;
using execution::Result;
using execution::Settings;
using execution::Stats;
using execution::User;

class Jobs;
struct StatementState;

/// A job passes through these in order, but may leave any out.
enum class Phase : std::uint8_t {
  Compiling,
  Queued,
  Running,
  /// Its rows are computed as they are fetched.
  Fetching,
  Finished,
  Failed,
  Cancelled,
  TimedOut,
};
std::string_view phase_name(Phase phase);

/// Takes what statements give.
class Output {
 public:
  virtual ~Output() = default;

  /// Pulls all of a result's rows, and returns their number. Called only for a result with columns.
  virtual std::uint64_t write(Result& result) = 0;
  /// Called after each statement that succeeds.
  virtual void finish(const Result& result, const Stats& stats) = 0;
};

/// One statement, from its start to its last row, and then its record. `run` is called once, and then `fetch` or
/// `deliver`. Those throw Error, after ending the job. Thread-safe.
class Job : public std::enable_shared_from_this<Job> {
 public:
  using Clock = std::chrono::steady_clock;
  using Work = std::function<Result(StatementState&)>;

  enum class Origin : std::uint8_t {
    User,
    /// It never queues, and is listed afterwards only if it read a record or failed.
    Schedule,
    /// A step that the user did not ask for, which is not listed.
    Internal,
  };

  struct Status {
    Phase phase = Phase::Compiling;
    Progress progress;
    Stats stats;
    std::optional<Error> error;
    /// What the error would say to someone who may see everything, if it says less.
    std::string withheld;
    /// Whether it has left Compiling other than by failing.
    bool is_compiled = false;
    /// Before Fetching, whether its kind of statement has a result.
    bool has_rows = false;
    /// Whether it has stored anything.
    bool has_written = false;

    [[nodiscard]] bool has_ended() const { return phase >= Phase::Finished; }
  };

  /// Only a Session makes one. `notice` gets the statement's notices, as the log does.
  Job(std::unique_ptr<StatementState> state, std::string_view statement, Work work, Origin origin, NoticeSink notice);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] const User& user() const { return user_; }
  /// Without secrets, and cut short.
  [[nodiscard]] const std::string& statement() const { return statement_; }
  [[nodiscard]] Origin origin() const { return origin_; }
  [[nodiscard]] std::chrono::system_clock::time_point started() const { return started_; }

  /// Returns when the statement has ended, or its rows can be fetched.
  void run();
  /// Known once `run` has returned. Its rows are not for the caller.
  [[nodiscard]] const Result& result() const { return result_; }

  /// Shows `take` up to `most` of the next rows, from `first` on in a view that lasts for the call. It must not wait.
  /// Returns their number, which is 0 only at the end.
  using Take = std::function<void(const formats::RowsView& rows, std::size_t first, std::size_t count)>;
  std::size_t fetch(std::size_t most, const Take& take);
  void deliver(Output& output);

  /// Makes it fail with this reason, unless it has ended. It does not wait for a running statement to notice.
  void cancel(const Error& reason = {ErrorCode::Cancelled, "the statement was cancelled"});
  /// Lets go of the rows that are left, or cancels a statement that has none yet.
  void close();
  /// Ends a job that was cancelled while at work, has worked past its timeout, or has not been fetched from for `idle`.
  void enforce_timeouts(Clock::duration idle);

  [[nodiscard]] Status status() const;
  /// Waits up to `patience` for that phase or a later one.
  Status await(Phase phase, Clock::duration patience) const;
  [[nodiscard]] std::vector<std::string> log(std::size_t from_line = 0) const;

 private:
  void work(const std::function<void()>& step);
  void acquire_slot(std::uint64_t rows);
  void enter(Phase phase);
  void add_to_log(std::string line);
  /// The caller holds `working_`.
  void end(std::optional<Error> error);
  void end_if_idle(const std::optional<Error>& error);
  [[nodiscard]] Status current_status() const;

  Jobs& jobs_;
  std::string id_;
  User user_;
  std::string statement_;
  Origin origin_;
  std::chrono::system_clock::time_point started_ = std::chrono::system_clock::now();
  Clock::time_point began_ = Clock::now();
  Clock::duration timeout_{};

  /// Held by the one thread that runs, fetches or ends the job, and guards these.
  std::mutex working_;
  Work work_;
  Result result_;
  formats::RowsView batch_;
  std::size_t batch_used_ = 0;
  bool has_slot_ = false;

  /// Guards the rest. Only a thread that holds both replaces the state.
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::unique_ptr<StatementState> state_;
  Status status_;
  std::optional<Error> stop_reason_;
  std::vector<std::string> log_;
  Clock::duration worked_{};
  /// When the last step began or ended.
  Clock::time_point touched_ = began_;
  bool is_working_ = false;
};

/// Any exception as the user should see it.
Error as_error(const std::exception& failure);

}  // namespace dipper::session
