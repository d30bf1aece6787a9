#include "session/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "common/finally.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "hiveql/parser.h"
#include "hiveql/script.h"
#include "session/dispatch.h"
#include "session/metastore_handler.h"
#include "statements/statements.h"

namespace dipper::session {
namespace {

ScriptError::Place place_of(const Error& error, const hiveql::ScriptStatement& statement, const std::string& script) {
  const std::optional<Position> position = error.position();
  if (!position) return {script, statement.line};
  const std::string text = hide_secrets(statement.text);
  // A fault at the very end shows after the last word, not on an empty line.
  const std::size_t offset = std::min(position->offset, trim_end(text).size());
  const LinePlace place = place_in(text, offset);
  const std::string_view line = first_line(std::string_view(text).substr(place.line_start));
  return {script, statement.line + place.lines, std::string(line), offset - place.line_start};
}

/// A syntax error quotes what it found.
Error without_secret(const Error& error, const std::string& statement) {
  const std::size_t at = error.position().value_or(Position{SIZE_MAX}).offset;
  if (error.code() != ErrorCode::Syntax || at >= statement.size()) return error;
  if (hide_secrets(statement).substr(at, 2) == statement.substr(at, 2)) return error;
  return {ErrorCode::Syntax, "the statement has a syntax error at a secret",
          Hint{"write 'key'='value', with a backslash before each quote in the value"}, error.position()};
}

Result run_into_parquet(StatementState& state, const hiveql::Statement& query, Spool& file) {
  state.begin();
  state.context.keeps_rows = true;
  return statements::write_parquet(state.scope, query, file);
}

/// Parses a client's statement, and hands it on. An error's position is one in the client's text, or it has none.
Job::Work on_parsed(Request request, std::function<Result(StatementState&, const hiveql::Statement&)> act) {
  return [request = std::move(request), act = std::move(act)](StatementState& state) {
    const bool is_hives = request.reading.quoting == hiveql::Quoting::Hive;
    const std::string text = is_hives ? state.context.settings.substitute(request.text) : request.text;
    state.context.is_read_only = request.is_read_only;
    state.context.has_untyped_strings = !is_hives;
    try {
      return act(state, hiveql::parse_statement(text, request.reading));
    } catch (const Error& error) {
      const Error shown = without_secret(error, text);
      throw text == request.text ? shown : shown.unplaced();
    }
  };
}

}  // namespace

Session::Session(Service& service, User user, Settings settings, NoticeSink notice, Job::Origin origin)
    : service_(service),
      session_(std::make_shared<execution::SessionState>(service, std::move(user), std::move(settings))),
      notice_(std::move(notice)),
      origin_(origin) {}

Session::~Session() { cancel(); }  // NOLINT(bugprone-exception-escape): a job keeps its own failure.

void Session::set(std::string_view key, const std::string& value) {
  StatementState state(session_, service_.jobs());
  state.context.statement = fmt::format("SET {}", key);
  state.access.require_setting(key);
  state.access.record();
  session_->change([&](execution::SessionConfig& kept) { kept.settings.set(key, value); });
}

void Session::start_in(const std::string& database) {
  session_->change([&](execution::SessionConfig& kept) { kept.database = lower(database); });
}

void Session::use(const std::string& database) {
  if (lower(database) == this->database()) return;
  make_job(
      "USE", [&](StatementState& state) { return statements::run(state.scope, hiveql::Use{lower(database)}); },
      Job::Origin::Internal)
      ->run();
}

void Session::add_function(const std::string& name, const engine::HostFunction& function) {
  statements::add_host_function(*session_, name, function);
}

const User& Session::user() const { return session_->user; }

std::string Session::database() const { return session_->config().database; }

Settings Session::settings() const { return session_->config().settings; }

std::shared_ptr<Job> Session::make_job(std::string_view statement, Job::Work work, Job::Origin origin,
                                       const Properties& settings, NoticeSink notice) {
  constexpr std::size_t kMaxJobs = 100;
  auto state = std::make_unique<StatementState>(session_, service_.jobs());
  for (const auto& [key, value] : settings) {
    state->access.require_setting(key);
    state->context.settings.set(key, value);
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(jobs_, [](const auto& job) { return job->status().has_ended(); });
  if (jobs_.size() == kMaxJobs) {
    throw Error(ErrorCode::Busy, fmt::format("the connection has {} statements under way", kMaxJobs),
                Hint{"close the results that you no longer read"});
  }
  if (is_cancelled_) state->context.cancellation.request();
  auto job =
      std::make_shared<Job>(std::move(state), statement, std::move(work), origin, notice ? std::move(notice) : notice_);
  service_.jobs().add(job);
  return jobs_.emplace_back(std::move(job));
}

std::shared_ptr<Job> Session::make_job(Request request, Act act, Job::Origin origin) {
  const std::string text = request.text;
  const Properties settings = std::move(request.settings);
  NoticeSink notice = std::move(request.notice);
  return make_job(text, on_parsed(std::move(request), std::move(act)), origin, settings, std::move(notice));
}

std::shared_ptr<Job> Session::prepare(Request request) { return make_job(std::move(request), run_statement, origin_); }

std::shared_ptr<Job> Session::divide(Request request, std::size_t slots) {
  const auto act = [slots](StatementState& state, const hiveql::Statement& query) {
    state.begin();
    return statements::divide_statement(state.scope, query, slots);
  };
  return make_job(std::move(request), act, origin_);
}

std::shared_ptr<Job> Session::write_parquet(Request request, Spool& file) {
  const auto act = [&file](StatementState& state, const hiveql::Statement& query) {
    return run_into_parquet(state, query, file);
  };
  return make_job(std::move(request), act, origin_);
}

std::shared_ptr<Job> Session::browse(std::string_view title, std::function<Result(Browser&)> answer) {
  const auto work = [answer = std::move(answer)](StatementState& state) {
    state.begin();
    state.expects_rows = true;
    Browser browser(state);
    return answer(browser);
  };
  return make_job(title, work, origin_);
}

void Session::look(std::string_view title, const std::function<void(Browser&)>& work, NoticeSink notice) {
  const auto act = [&](StatementState& state) {
    state.begin();
    Browser browser(state);
    work(browser);
    return Result();
  };
  make_job(title, act, Job::Origin::Internal, {}, std::move(notice))->run();
}

void Session::attend(std::string_view title, bool only_reads, const std::function<void(MetastoreHandler&)>& work) {
  const auto act = [&](StatementState& state) {
    state.stores.deliver_outbox();
    return retry_on_conflict(state, [&] {
      MetastoreHandler handler(state);
      work(handler);
      return Result();
    });
  };
  make_job(title, act, only_reads ? Job::Origin::Internal : origin_)->run();
}

Result Session::describe(Request request) {
  const std::shared_ptr<Job> job =
      make_job("", on_parsed(std::move(request), describe_statement), Job::Origin::Internal);
  job->run();
  job->close();
  return {job->result().columns, job->result().headings};
}

void Session::cancel() {
  std::unique_lock lock(mutex_);
  is_cancelled_ = true;
  const std::vector<std::shared_ptr<Job>> jobs = jobs_;
  lock.unlock();
  for (const std::shared_ptr<Job>& job : jobs) job->cancel();
}

void Session::resume() {
  const std::scoped_lock lock(mutex_);
  is_cancelled_ = false;
}

Progress Session::progress() {
  const std::scoped_lock lock(mutex_);
  if (jobs_.empty() || jobs_.back()->origin() == Job::Origin::Internal) return {};
  const Job::Status status = jobs_.back()->status();
  return status.has_ended() ? Progress() : status.progress;
}

void Session::run(std::istream& script, const std::string& name, Output& output) {
  hiveql::ScriptReader reader(script);
  hiveql::ScriptStatement statement;
  try {
    while (true) {
      statement = {.line = reader.line()};
      std::optional<hiveql::ScriptStatement> next = reader.next();
      if (!next) return;
      statement = std::move(*next);
      statement.text = settings().substitute(statement.text);
      const hiveql::Statement parsed = hiveql::parse_statement(statement.text);
      if (const auto* file = std::get_if<hiveql::RunFile>(&parsed)) {
        run_file(file->path, output);
        continue;
      }
      Spool* parquet = std::holds_alternative<hiveql::Query>(parsed) ? output.begin_query() : nullptr;
      const auto work = [&](StatementState& state) {
        return parquet != nullptr ? run_into_parquet(state, parsed, *parquet) : run_statement(state, parsed);
      };
      const auto job = make_job(statement.text, work, origin_);
      job->run();
      job->deliver(output);
    }
  } catch (const ScriptError&) {
    throw;
  } catch (const Error& error) {
    resume();
    throw ScriptError(without_secret(error, statement.text), place_of(error, statement, name));
  }
}

void Session::run_file(const std::string& path, Output& output) {
  constexpr int kMaxDepth = 32;
  if (script_depth_ == kMaxDepth) {
    throw Error(ErrorCode::LimitExceeded, fmt::format("SOURCE is nested more than {} deep", kMaxDepth),
                Hint{"check for a script that runs itself"});
  }
  ++script_depth_;
  const Finally leave([&] { --script_depth_; });
  run(*open_script(path), path, output);
}

std::unique_ptr<std::istream> open_script(const std::string& path) {
  auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
  const int problem = *file ? EISDIR : errno;
  if (*file && !std::filesystem::is_directory(path)) return file;
  throw Error(ErrorCode::Storage,
              fmt::format("cannot read the script {}: {}", excerpt(path), std::generic_category().message(problem)));
}

Session::Completions Session::complete(std::string_view statement, std::size_t cursor) {
  Completions found;
  const auto work = [&](StatementState& state) {
    state.begin();
    found = statements::completions(state.scope, statement, cursor);
    return Result();
  };
  resume();
  try {
    make_job("", work, Job::Origin::Internal)->run();
  } catch (const Error&) {
    return {};
  }
  return found;
}

}  // namespace dipper::session
