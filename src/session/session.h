#pragma once

#include <cstddef>
#include <functional>
#include <istream>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "common/config/properties.h"
#include "common/error.h"
#include "common/os/spool.h"
#include "execution/session_state.h"
#include "execution/settings.h"
#include "hiveql/reading.h"
#include "hiveql/statement.h"
#include "session/browser.h"
#include "session/job.h"
#include "session/service.h"
#include "statements/completion.h"

namespace dipper::session {

class MetastoreHandler;

/// An Error with its location in a script.
class ScriptError : public Error {
 public:
  struct Place {
    std::string script;
    /// Counted from 1.
    std::size_t line = 1;
    /// The line's text after substitution and without secrets, and the error's offset in that text. The text is empty
    /// if the error has no position.
    std::string text;
    std::size_t offset = 0;
  };

  ScriptError(const Error& error, Place place) : Error(error), place_(std::make_shared<Place>(std::move(place))) {}
  [[nodiscard]] const Place& place() const { return *place_; }

 private:
  std::shared_ptr<const Place> place_;
};

/// One statement as a client sends it.
struct Request {
  std::string text;
  /// Variables are substituted only under Hive's quoting.
  hiveql::Reading reading;
  /// Settings for this statement alone.
  Properties settings;
  bool is_read_only = false;
  /// Receives the statement's notices instead of the session's sink, until the job ends.
  NoticeSink notice;
};

/// One user's connection: settings, a current database and temporary objects. Every statement runs in a session. The
/// destructor cancels the jobs. Thread-safe, but one script runs at a time, and notices may come from any thread.
class Session {
 public:
  Session(Service& service, User user, Settings settings, NoticeSink notice, Job::Origin origin = Job::Origin::User);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// `set` and `use` act as SET and USE do. Both throw Error.
  void set(std::string_view key, const std::string& value);
  void use(const std::string& database);
  /// Makes a database the current one, without asking the catalog whether it exists.
  void start_in(const std::string& database);
  /// Replaces any temporary function of that name. Throws AlreadyExists.
  void add_function(const std::string& name, const engine::HostFunction& function);
  [[nodiscard]] const User& user() const;
  [[nodiscard]] std::string database() const;
  [[nodiscard]] Settings settings() const;

  /// The next four methods create a job for the caller to run. They throw Busy, or as SET does.
  std::shared_ptr<Job> prepare(Request request);
  /// Divides a query for another engine, which runs `slots` tasks at a time. Each result row has bytes for
  /// `engine::Task`, and their kind: `fragment`, `secret fragment`, `batch` or `split`.
  std::shared_ptr<Job> divide(Request request, std::size_t slots);
  /// Writes a query's rows to `file` as one Parquet file. `file` must outlive the job's run.
  std::shared_ptr<Job> write_parquet(Request request, Spool& file);
  /// The job's result is the value that `answer` returns.
  std::shared_ptr<Job> browse(std::string_view title, std::function<Result(Browser&)> answer);
  /// Runs `work` now as an unlisted job, so that a web page can poll. Throws Error.
  void look(std::string_view title, const std::function<void(Browser&)>& work, NoticeSink notice = {});
  /// Runs `work` now, and again after a Conflict. The job is listed unless `only_reads`. Throws Error.
  void attend(std::string_view title, bool only_reads, const std::function<void(MetastoreHandler&)>& work);
  /// The columns that a statement would give, as far as they can be known without changing anything. Throws Error.
  Result describe(Request request);

  /// Runs each statement as soon as it has been read, and stops at the first failure. Throws ScriptError.
  void run(std::istream& script, const std::string& name, Output& output);

  /// Fails the jobs under way with Cancelled. New jobs fail too, until `resume` is called or a script fails.
  void cancel();
  void resume();
  /// The newest job's progress. Empty unless that job is under way.
  [[nodiscard]] Progress progress();

  using Completions = statements::Completions;
  Completions complete(std::string_view statement, std::size_t cursor);

 private:
  std::shared_ptr<Job> make_job(std::string_view statement, Job::Work work, Job::Origin origin,
                                const Properties& settings = {}, NoticeSink notice = {});
  using Act = std::function<Result(StatementState&, const hiveql::Statement&)>;
  std::shared_ptr<Job> make_job(Request request, Act act, Job::Origin origin);
  void run_file(const std::string& path, Output& output);

  Service& service_;
  std::shared_ptr<execution::SessionState> session_;
  NoticeSink notice_;
  Job::Origin origin_;
  int script_depth_ = 0;

  std::mutex mutex_;
  std::vector<std::shared_ptr<Job>> jobs_;
  bool is_cancelled_ = false;
};

/// Opens a script. Throws Storage.
std::unique_ptr<std::istream> open_script(const std::string& path);

}  // namespace dipper::session
