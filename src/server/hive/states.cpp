#include "server/hive/states.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "server/log.h"

namespace dipper::server::hive {
namespace {

using session::Phase;

wire::Status error_status(const std::string& sql_state, std::int32_t number, const std::string& message) {
  constexpr std::int32_t kErrorStatus = 3;
  wire::Status status;
  status.code = kErrorStatus;
  status.__set_sql_state(sql_state);
  status.__set_error_code(number);
  status.__set_message(utf8::repair(message));
  return status;
}

/// Such as `Line 2:14 `, with the column from 0.
std::string line_and_column(std::string_view statement, const Error& error) {
  if (!error.position()) return "";
  const LinePlace place = place_in(statement, error.position().value_or(Position()).offset);
  return fmt::format("Line {}:{} ", place.lines + 1, place.characters);
}

std::string table_at(std::string_view statement, const Error& error) {
  statement.remove_prefix(std::min(error.position().value_or(Position{SIZE_MAX}).offset, statement.size()));
  std::string name(statement.substr(0, statement.find_first_of(" \t\r\n(),;")));
  std::erase(name, '`');
  return name;
}

std::int32_t operation_state(Phase phase) {
  enum : std::uint8_t { Running = 1, Finished = 2, Cancelled = 3, Failed = 5, Pending = 7, TimedOut = 8 };
  // A client fetches nothing before FINISHED.
  constexpr std::array kStates{Running, Pending, Running, Finished, Finished, Failed, Cancelled, TimedOut};
  return kStates.at(static_cast<std::size_t>(phase));
}

/// In the nine columns of Tez's table, which beeline expects.
wire::Progress progress_of(const session::Job::Status& status, std::int64_t started) {
  const execution::Progress& done = status.progress;
  const std::uint64_t begun = std::max(status.stats.splits, done.splits_done);
  const std::uint64_t planned = std::max(done.splits_planned, begun);
  const bool is_over = status.phase >= Phase::Fetching;
  const auto count = [](std::uint64_t number) { return std::to_string(number); };
  wire::Progress progress;
  progress.headings = {"VERTICES", "MODE", "STATUS", "TOTAL", "COMPLETED", "RUNNING", "PENDING", "FAILED", "KILLED"};
  progress.rows = {{"Splits", "dipper", std::string(session::phase_name(status.phase)), count(planned),
                    count(done.splits_done), count(begun - done.splits_done), count(planned - begun), "0", "0"}};
  const double share =
      static_cast<double>(done.records_read) / static_cast<double>(std::max<std::uint64_t>(done.records_planned, 1));
  progress.fraction = is_over ? 1 : std::min(share, 1.0);
  progress.state = is_over ? 1 : 0;
  progress.footer = fmt::format("RECORDS: {}", done.records_read);
  progress.started = started;
  return progress;
}

}  // namespace

wire::Status failure_status(const Error& error) { return error_status("08S01", 1, full_text(error)); }

wire::Status failure_status(const Error& error, std::string_view statement, bool was_compiled) {
  constexpr std::int32_t kNoTable = 10001;
  constexpr std::int32_t kNotCompiled = 40000;
  const std::string text = full_text(error);
  if (error.code() == ErrorCode::Cancelled) return error_status("01000", 0, text);
  if (error.code() == ErrorCode::TimedOut) return error_status("HYT00", 0, text);
  if (was_compiled || !error.is_statements_fault()) {
    return error_status("08S01", 1, "Error while processing statement: FAILED: " + text);
  }
  const std::string start = "Error while compiling statement: FAILED: ";
  if (error.code() == ErrorCode::UnknownTable) {
    return error_status("42S02", kNoTable,
                        fmt::format("{}SemanticException [Error {}]: {}Table not found {}: {}", start, kNoTable,
                                    line_and_column(statement, error), table_at(statement, error), text));
  }
  return error_status(
      "42000", kNotCompiled,
      fmt::format("{}{} {}{}", start, error.code() == ErrorCode::Syntax ? "ParseException" : "SemanticException",
                  line_and_column(statement, error), text));
}

wire::StateReply state_reply(const session::Job& job, const session::Job::Status& status, std::string_view statement,
                             bool with_progress) {
  const std::int64_t started = std::chrono::floor<std::chrono::milliseconds>(job.started().time_since_epoch()).count();
  wire::StateReply reply;
  reply.__set_state(operation_state(status.phase));
  reply.__set_has_rows(status.has_rows);
  reply.__set_started(started);
  if (status.has_ended()) reply.__set_ended(started + static_cast<std::int64_t>(status.stats.elapsed_ms));
  if (status.phase == Phase::Finished && !status.has_rows) {
    reply.__set_rows_written(static_cast<std::int64_t>(status.stats.rows));
  }
  if (with_progress && status.progress.splits_planned > 0) reply.__set_progress(progress_of(status, started));
  if (status.error) {
    const wire::Status failure = failure_status(*status.error, statement, status.is_compiled);
    reply.__set_sql_state(failure.sql_state);
    reply.__set_error_code(failure.error_code);
    reply.__set_message(failure.message);
  }
  return reply;
}

}  // namespace dipper::server::hive
