// SHOW PIPES and SHOW CREATE PIPE.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "pipes/lag.h"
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

std::vector<Value> row_of(const ReadScope& scope, const Pipe& pipe, const pipes::Lag& lag) {
  const hiveql::PipeBody body = hiveql::parse_pipe_body(pipe.body);
  const pipes::Position& position = lag.position;
  if (!lag.offsets) scope.context.notice(fmt::format("the lag of `{}` is unknown: {}", pipe.name, lag.problem));
  const bool is_withheld = lag.is_restricted && !scope.access.is_admin();
  const bool has_run = pipe.last_run > 0;
  return {Value::of_text(pipe.name),
          text_or_null(lag.source),
          Value::of_text(std::visit([](const auto& statement) { return statement.table.name; }, body.statement)),
          pipe.every_seconds > 0 ? Value::of_integer(pipe.every_seconds) : Value(),
          Value::of_text(state_of(scope, pipe)),
          is_withheld ? Value() : Value::of_text(pipes::offsets_text(position)),
          is_withheld || !lag.offsets ? Value() : Value::of_integer(*lag.offsets),
          has_run ? Value::of_integer(scope.dialect.zone.to_local(pipe.last_run)) : Value(),
          has_run ? Value::of_integer(pipe.last_rows) : Value(),
          Value::of_integer(position.rows),
          text_or_null(pipe.last_error)};
}

std::vector<std::vector<Value>> pipe_rows(const ReadScope& scope, const std::vector<Pipe>& shown) {
  scope.access.stop_recording();
  std::vector<std::vector<Value>> rows;
  for (const pipes::Lag& lag : pipes::lags_of(scope, shown)) rows.push_back(row_of(scope, shown[rows.size()], lag));
  return rows;
}

}  // namespace

Result run(const ReadScope& scope, const hiveql::ShowPipes& show) {
  const std::string database = show.database.empty() ? scope.context.database : show.database;
  scope.names.require_database(database);
  std::vector<Pipe> shown = scope.catalog.pipes().list();
  std::erase_if(shown, [&](const Pipe& pipe) {
    std::vector names{pipe.name};
    keep_matching(names, show.pattern);
    return pipe.database != database || names.empty() || !scope.access.may_manage(pipe);
  });
  return execution::values_result(pipe_columns(), pipe_rows(scope, shown));
}

Result show_all_pipes(const ReadScope& scope) {
  std::vector<Pipe> shown = scope.catalog.pipes().list();
  std::erase_if(shown, [&](const Pipe& pipe) { return !scope.access.may_manage(pipe); });
  std::vector<std::vector<Value>> rows = pipe_rows(scope, shown);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    rows[index].insert(rows[index].begin(), Value::of_text(shown[index].database));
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
