// A script's jobs, progress, notices, rows and errors, each on a line of JSON as it happens.
#include <fmt/format.h>

#include <mutex>
#include <thread>

#include "common/config/duration.h"
#include "formats/results/row_printer.h"
#include "server/web/query.h"

namespace dipper::server::web {
namespace {

using nlohmann::json;

json progress_event(const session::Job::Status& status) {
  const execution::Progress& progress = status.progress;
  return {{"progress",
           {{"state", session::phase_name(status.phase)},
            {"elapsed_ms", static_cast<std::uint64_t>(status.stats.elapsed_ms)},
            {"records_read", progress.records_read},
            {"records_planned", progress.records_planned},
            {"tasks_done", progress.tasks.done},
            {"tasks", progress.tasks.planned}}}};
}

/// Lines that wait to be sent, since the engine's threads give them and must not wait for a client. Thread-safe.
class Notices {
 public:
  void add(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    lines_ += json_line({{"notice", text}});
  }

  std::string take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(lines_, {});
  }

 private:
  std::mutex mutex_;
  std::string lines_;
};

class Events {
 public:
  Events(session::Session& session, std::stop_token gone, const HttpWrite& write)
      : session_(session), gone_(std::move(gone)), write_(write) {}

  /// False if it failed.
  bool run(const Script& script, const hiveql::ScriptStatement& statement) try {
    session::Request request = script.request_for(statement);
    request.notice = std::bind_front(&Notices::add, notices_);
    Attended job(session_.prepare(std::move(request)), gone_, script.limit);
    send(json_line({{"job", {{"id", job->id()}, {"statement", statement.text}}}}));
    work_on(job);
    send(fmt::format(R"({{"done":{{"is_cut":{},"database":{},"stats":{}}}}})"
                     "\n",
                     job.is_cut(), json(session_.database()).dump(),
                     execution::stats_as_json(job->result(), job->status().stats)));
    return true;
  } catch (const Error& error) {
    send(json_line({{"error", placed_error(error, statement)}}));
    return false;
  }

 private:
  void work_on(Attended& job) {
    const std::jthread reporter([&](const std::stop_token& stop) { report_progress(job, stop); });
    job.run();
    if (job->result().columns.empty()) return;
    send(fmt::format("{{\"columns\":{}}}\n", execution::columns_as_json(job->result())));
    formats::RowPrinter printer = formats::json_strings_printer(job->result().printed(), R"({"rows":[)", "]}\n");
    for (std::string line; job.print(printer, line); line.clear()) send(line += printer.end());
  }

  void report_progress(const Attended& job, const std::stop_token& stop) try {
    while (sleep_unless_stopped(std::chrono::milliseconds(250), stop)) send(json_line(progress_event(job->status())));
  } catch (const std::exception&) {
    job->cancel({ErrorCode::Cancelled, "the client stopped reading"});
  }

  void send(const std::string& line) {
    const std::scoped_lock lock(write_mutex_);
    write_(notices_->take());
    write_(line);
  }

  session::Session& session_;
  std::stop_token gone_;
  std::mutex write_mutex_;
  const HttpWrite& write_;
  /// A job that another thread is ending can outlast this.
  std::shared_ptr<Notices> notices_ = std::make_shared<Notices>();
};

}  // namespace

HttpReply stream_events(const Call& call, Script script) {
  return {
      .type = "application/x-ndjson",
      .stream = [session = call.session, gone = call.gone, script = std::move(script)](const HttpWrite& write) {
        write(json_line({{"script", {{"statements", script.statements.size()}, {"has_secret", script.has_secret}}}}));
        Events events(*session, gone, write);
        for (const hiveql::ScriptStatement& statement : script.statements) {
          if (!events.run(script, statement)) return;
        }
      }};
}

}  // namespace dipper::server::web
