#pragma once

#include <atomic>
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
#include "common/memory/account.h"
#include "common/os/spool.h"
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
class QueryQueue;
struct StatementState;

/// A job passes through the phases in order, but may skip any phase.
enum class Phase : std::uint8_t {
  Compiling,
  Queued,
  Running,
  /// The job's rows are computed as they are fetched.
  Fetching,
  Finished,
  Failed,
  Cancelled,
  TimedOut,
};
std::string_view phase_name(Phase phase);

/// Receives the results of statements.
class Output {
 public:
  virtual ~Output() = default;

  /// Called before a query runs. If it gives a file, the rows go there as Parquet, and `write` is not called.
  virtual Spool* begin_query() { return nullptr; }
  /// Pulls all of a result's rows, and returns their number. Called only for a result with columns.
  virtual std::uint64_t write(Result& result) = 0;
  /// Called after each statement that succeeds.
  virtual void finish(const Result& result, const Stats& stats) = 0;
};

/// One statement from its start to its last row, and afterwards its status and log. Call `run` once, and then `fetch`
/// or `deliver`. On failure, these three methods end the job and throw Error. Thread-safe.
class Job : public std::enable_shared_from_this<Job> {
 public:
  using Clock = std::chrono::steady_clock;
  using Work = std::function<Result(StatementState&)>;

  enum class Origin : std::uint8_t {
    User,
    /// A scheduled job has a queue of its own, and is listed afterwards only if it read a record or failed.
    Schedule,
    /// A step that the user did not ask for. An internal job is not listed.
    Internal,
  };

  struct Status {
    Phase phase = Phase::Compiling;
    Progress progress;
    Stats stats;
    std::optional<Error> error;
    /// The full message, if `error` was made vaguer to hide values from the user. Otherwise empty.
    std::string withheld;
    /// Whether the job has left Compiling without failing.
    bool is_compiled = false;
    /// Whether the job has a result. Before Fetching, this is predicted from the kind of statement.
    bool has_rows = false;
    /// Whether the job has stored anything.
    bool has_written = false;

    [[nodiscard]] bool has_ended() const { return phase >= Phase::Finished; }
  };

  /// Only a Session creates jobs. The statement's notices go to `notice` and to the job's log.
  Job(std::unique_ptr<StatementState> state, std::string_view statement, Work work, Origin origin, NoticeSink notice);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] const User& user() const { return user_; }
  /// The statement's text, with secrets hidden, and truncated if long.
  [[nodiscard]] const std::string& statement() const { return statement_; }
  [[nodiscard]] Origin origin() const { return origin_; }
  [[nodiscard]] std::chrono::system_clock::time_point started() const { return started_; }

  /// Returns when the statement has ended, or its rows can be fetched.
  void run();
  /// Valid once `run` has returned. The caller must not read `rows` directly.
  [[nodiscard]] const Result& result() const { return result_; }

  /// Passes up to `most` of the next rows to `take`, starting at `first` in a view that is valid only during the call.
  /// `take` must not block. Returns the number of rows, which is 0 only at the end.
  using Take = std::function<void(const formats::RowsView& rows, std::size_t first, std::size_t count)>;
  std::size_t fetch(std::size_t most, const Take& take);
  /// As `fetch`, for rows that the engine's threads encode. Only the first call uses `make_encoder`. A job's rows are
  /// fetched either all by this method, or all by `fetch`.
  using MakeEncoder = std::function<engine::SharedEncoder()>;
  using TakeEncoded = std::function<void(const formats::EncodedRows& rows, std::size_t first, std::size_t count)>;
  std::size_t fetch_encoded(const MakeEncoder& make_encoder, std::size_t most, const TakeEncoded& take);
  void deliver(Output& output);

  /// Makes the job fail with `reason`, unless the job has ended. Does not wait for a running statement to notice.
  void cancel(const Error& reason = {ErrorCode::Cancelled, "the statement was cancelled"});
  /// Discards the remaining rows, or cancels a statement that has no rows yet.
  void close();
  /// Ends a job that was cancelled while working, has run past its timeout, or has had no fetch for `idle`.
  void enforce_timeouts(Clock::duration idle);

  [[nodiscard]] memory::Account& account() { return account_; }
  /// For how long the job has been waiting for its client to fetch. Zero if it is not waiting.
  [[nodiscard]] Clock::duration idle_time() const;

  [[nodiscard]] Status status() const;
  /// Waits up to `patience` for the job to reach or pass `phase`.
  Status await(Phase phase, Clock::duration patience) const;
  [[nodiscard]] std::vector<std::string> log(std::size_t from_line = 0) const;

 private:
  void work(const std::function<void()>& step);
  void acquire_slot(std::uint64_t rows);
  /// A job holds its slot only while it computes, not while it waits for its client, another service or a lock.
  void release_slot();
  /// `pull` makes the next batch the current one and returns its size, or 0 at the end. `take` is given a part of it.
  template <typename Pull, typename TakePart>
  std::size_t fetch_part(std::size_t most, Pull pull, TakePart take);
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
  memory::Account account_;
  std::atomic<bool> has_slot_ = false;

  /// Held by the one thread that runs, fetches or ends the job. Guards the members from here to `queue_`.
  std::mutex working_;
  Work work_;
  Result result_;
  formats::RowsView batch_;
  engine::SharedEncoder encoder_;
  std::unique_ptr<formats::EncodedRows> encoded_batch_;
  std::size_t batch_size_ = 0;
  std::size_t batch_used_ = 0;
  /// Null until the job has had a slot.
  QueryQueue* queue_ = nullptr;

  /// Guards the remaining members. Only a thread that holds both mutexes replaces `state_`.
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

/// Converts any exception to the Error that the user should see.
Error as_error(const std::exception& failure);

}  // namespace dipper::session
