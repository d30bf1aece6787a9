#include "session/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>

#include "common/overloaded.h"
#include "common/text.h"
#include "common/utf8.h"
#include "hiveql/parser.h"
#include "hiveql/script.h"
#include "session/statements.h"

namespace dipper::session {
namespace {

ScriptError::Place place_of(const Error& error, const hiveql::ScriptStatement& statement, const std::string& script) {
  const std::optional<Position> position = error.position();
  if (!position) return {script, statement.line};
  const std::string text = hide_secrets(statement.text);
  // A fault at the very end shows after the last word, not on an empty line.
  const std::string_view before = std::string_view(text).substr(0, std::min(position->offset, trim_end(text).size()));
  const std::size_t start = before.rfind('\n') + 1;
  return {script, statement.line + std::ranges::count(before, '\n'), text.substr(start, text.find('\n', start) - start),
          before.size() - start};
}

/// A syntax error quotes what it found.
Error without_secret(const Error& error, const std::string& statement) {
  const std::size_t at = error.position().value_or(Position{SIZE_MAX}).offset;
  if (error.code() != ErrorCode::Syntax || at >= statement.size()) return error;
  if (hide_secrets(statement).substr(at, 2) == statement.substr(at, 2)) return error;
  return {ErrorCode::Syntax, "the statement has a syntax error at a secret",
          Hint{"write 'key'='value', with a backslash before each quote in the value"}, error.position()};
}

Stats stats_of(State& state) {
  const scan::Counters& counters = state.scans->counters();
  Stats stats{state.rows_written,
              counters.records_read,
              counters.bytes_fetched,
              counters.splits,
              counters.bad_records + state.file_counters->bad_records,
              state.file_counters->files_read};
  if (counters.read_directly) stats.reader = "direct";
  if (counters.read_by_librdkafka) stats.reader = "librdkafka";
  return stats;
}

/// A statement that meets a Conflict has changed nothing, and starts again from a new snapshot.
Result run_until_unopposed(State& state, const hiveql::Statement& statement) {
  constexpr int kAttempts = 10;
  for (int attempt = 1;; ++attempt) {
    state.begin_statement();
    try {
      return std::visit(Overloaded{[](const hiveql::RunFile& /*file*/) { return Result(); },
                                   [&](const auto& each) { return run(state, each); }},
                        statement);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Conflict || attempt == kAttempts) throw;
    }
    state.release_tables();
  }
}

}  // namespace

Session::Session(Service& service, std::string user, NoticeSink notice)
    : state_(std::make_unique<State>(service, std::move(user), std::move(notice))) {}

Session::~Session() = default;

void Session::set(std::string_view key, const std::string& value) { state_->settings.set(key, value); }

const std::string& Session::database() const { return state_->database; }

void Session::use(const std::string& database) { session::run(*state_, hiveql::Use{lower(database)}); }

void Session::cancel() {
  state_->cancellation.request();
  state_->connection->interrupt();
}

void Session::resume() { state_->cancellation.reset(); }

Progress Session::progress() {
  const auto began = began_.load();
  Progress progress = state_->progress();
  if (began.time_since_epoch().count() != 0) progress.elapsed = std::chrono::steady_clock::now() - began;
  return progress;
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
      statement.text = state_->settings.substitute(statement.text);
      run_statement(statement.text, output);
    }
  } catch (const ScriptError&) {
    throw;
  } catch (const Error& error) {
    state_->cancellation.reset();
    began_ = std::chrono::steady_clock::time_point();
    throw ScriptError(without_secret(error, statement.text), place_of(error, statement, name));
  }
}

void Session::run_statement(const std::string& text, Output& output) {
  const auto began = std::chrono::steady_clock::now();
  state_->cancellation.check();
  const hiveql::Statement statement = hiveql::parse_statement(text);
  if (const auto* file = std::get_if<hiveql::RunFile>(&statement)) return run_file(file->path, output);

  began_ = began;
  Result result;
  try {
    result = run_until_unopposed(*state_, statement);
    result.zone = state_->dialect.zone;
    if (result.rows) state_->rows_written = output.write(result);
  } catch (...) {
    result.rows.reset();
    state_->release_tables();
    throw;
  }
  result.rows.reset();
  state_->release_tables();

  began_ = std::chrono::steady_clock::time_point();
  Stats stats = stats_of(*state_);
  stats.elapsed_ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count();
  if (stats.bad_records > 0) {
    state_->notice(
        fmt::format("{} bad record{} skipped or read with NULLs; see dipper.bad.records, and a topic's `__error`",
                    stats.bad_records, stats.bad_records == 1 ? " was" : "s were"));
  }
  output.finish(result, stats);
}

void Session::run_file(const std::string& path, Output& output) {
  constexpr int kMaxDepth = 32;
  if (script_depth_ == kMaxDepth) {
    throw Error(ErrorCode::LimitExceeded, fmt::format("SOURCE is nested more than {} deep", kMaxDepth),
                Hint{"check for a script that runs itself"});
  }
  const std::unique_ptr<int, void (*)(int*)> deeper(&++script_depth_, [](int* depth) { --*depth; });
  run(*open_script(path), path, output);
}

std::unique_ptr<std::istream> open_script(const std::string& path) {
  auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
  const int problem = *file && std::filesystem::is_directory(path) ? EISDIR : errno;
  if (*file && !std::filesystem::is_directory(path)) return file;
  throw Error(ErrorCode::Storage,
              fmt::format("cannot read the script {}: {}", excerpt(path), std::generic_category().message(problem)));
}

}  // namespace dipper::session
