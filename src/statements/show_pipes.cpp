// SHOW PIPES and SHOW CREATE PIPE.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "pipes/plan.h"
#include "scan/pruning.h"
#include "statements/statements.h"

namespace dipper::statements {
namespace {

using catalog::Pipe;

Value text_or_null(const std::string& text) { return text.empty() ? Value() : Value::of_text(text); }

std::string state_of(const CatalogScope& scope, const Pipe& pipe) {
  if (lake::is_name_locked(scope.stores.lake().locks(), pipe.id)) return "running";
  if (pipe.paused) return "paused";
  return pipe.last_error.empty() ? "idle" : "failed";
}

std::vector<Field> pipe_columns() {
  return {{"name", Kind::String},          {"source", Kind::String},      {"target", Kind::String},
          {"every_seconds", Kind::BigInt}, {"state", Kind::String},       {"position", Kind::String},
          {"lag", Kind::BigInt},           {"last_run", Kind::Timestamp}, {"last_rows", Kind::BigInt},
          {"rows", Kind::BigInt},          {"last_error", Kind::String}};
}

std::vector<Value> row_of(const ReadScope& scope, const Pipe& pipe) {
  const hiveql::PipeBody body = hiveql::parse_pipe_body(pipe.body);
  pipes::Position position = pipe.position;
  std::string source;
  Value lag;
  scope.access.stop_recording();
  const int restrictions = scope.policies.restrictions();
  try {
    const pipes::RunAsPipe as_pipe(scope, pipe);
    const pipes::PipePlan plan(scope, body);
    source = plan.source_name.name;
    if (std::optional<pipes::PositionTopic> positions = plan.position_topic(scope, pipe)) {
      position = positions->read().position;
    }
    const scan::Snapshot& snapshot = scope.snapshots.topics().snapshot(*plan.source);
    pipes::check_nothing_lost(pipe, position, snapshot);
    lag = Value::of_integer(scan::total_offsets(pipes::unread(position, snapshot)));
  } catch (const Error& error) {
    scope.context.cancellation.check();
    scope.context.notice(fmt::format("the lag of `{}` is unknown: {}", pipe.name, error.what()));
  }
  const bool is_withheld = scope.policies.restrictions() > restrictions && !scope.access.is_admin();
  const bool has_run = pipe.last_run > 0;
  return {Value::of_text(pipe.name),
          text_or_null(source),
          Value::of_text(std::visit([](const auto& statement) { return statement.table.name; }, body.statement)),
          pipe.every_seconds > 0 ? Value::of_integer(pipe.every_seconds) : Value(),
          Value::of_text(state_of(scope, pipe)),
          is_withheld ? Value() : Value::of_text(pipes::offsets_text(position)),
          is_withheld ? Value() : lag,
          has_run ? Value::of_integer(scope.dialect.zone.to_local(pipe.last_run)) : Value(),
          has_run ? Value::of_integer(pipe.last_rows) : Value(),
          Value::of_integer(position.rows),
          text_or_null(pipe.last_error)};
}

}  // namespace

Result run(const ReadScope& scope, const hiveql::ShowPipes& show) {
  const std::string database = show.database.empty() ? scope.context.database : show.database;
  scope.names.require_database(database);
  std::vector<std::vector<Value>> rows;
  for (const Pipe& pipe : scope.catalog.pipes().list()) {
    std::vector names{pipe.name};
    keep_matching(names, show.pattern);
    if (pipe.database == database && !names.empty() && scope.access.may_manage(pipe)) {
      rows.push_back(row_of(scope, pipe));
    }
  }
  return execution::values_result(pipe_columns(), std::move(rows));
}

Result show_all_pipes(const ReadScope& scope) {
  std::vector<std::vector<Value>> rows;
  for (const Pipe& pipe : scope.catalog.pipes().list()) {
    if (!scope.access.may_manage(pipe)) continue;
    std::vector<Value>& row = rows.emplace_back(row_of(scope, pipe));
    row.insert(row.begin(), Value::of_text(pipe.database));
  }
  std::vector<Field> columns = pipe_columns();
  columns.insert(columns.begin(), {"database", Kind::String});
  return execution::values_result(columns, std::move(rows));
}

Result run(const CatalogScope& scope, const hiveql::ShowPipe& show) {
  const Pipe pipe = pipes::require_pipe(scope, show.name);
  const std::string text = fmt::format(
      "{}CREATE PIPE {}{}{}\nAS {}",
      pipe.owner.empty() ? "" : fmt::format("-- Owner: {}\n", hiveql::quote_string(pipe.owner)),
      hiveql::print(hiveql::TableName{pipe.database == catalog::kDefaultDatabase ? "" : pipe.database, pipe.name}),
      pipe.every_seconds > 0 ? fmt::format(" EVERY {} SECONDS", pipe.every_seconds) : "",
      property_list("PROPERTIES", pipe.properties), pipe.body);
  const std::vector<std::string_view> lines = split(text, '\n');
  return execution::document_result("createpipe_stmt", {lines.begin(), lines.end()});
}

}  // namespace dipper::statements
