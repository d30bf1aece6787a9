#pragma once

#include "common/os/spool.h"
#include "hiveql/statement.h"
#include "session/result.h"
#include "session/state.h"

/// Runs each kind of statement. All throw Error, and change nothing if they do.
namespace dipper::session {

// statements.cpp
/// Any of them but SOURCE, after waiting for a turn if it needs one.
Result run_statement(State& state, const hiveql::Statement& statement);
/// Begins a statement for `work`. One that meets a Conflict has changed nothing, and starts again from a new snapshot.
Result until_unopposed(State& state, const std::function<Result()>& work);
/// The columns that it would give, or none if it cannot tell without changing something.
Result describe_statement(State& state, const hiveql::Statement& statement);
/// As `Session::divide` says.
Result divide_statement(State& state, const hiveql::Statement& statement, std::size_t slots);
void add_host_function(Workspace& workspace, const std::string& name, const engine::HostFunction& function);

// ../rights/needs.cpp. These throw Denied.
void authorize(State& state, const hiveql::Statement& statement);
struct Route;
/// Call it within the pipe's scope.
void authorize_writes(State& state, const Route& route);

// ../rights/guards.cpp
/// Every column that a query can name.
std::vector<Field> all_fields(State& state, const catalog::Table& table);
/// Whether it holds the values of other columns.
bool is_raw_column(std::string_view name);

// grants.cpp
Result run(State& state, const hiveql::GrantPrivileges& statement);
Result run(State& state, const hiveql::SetOwner& set);
Result run(State& state, const hiveql::ShowGrants& show);

// roles.cpp
Result run(State& state, const hiveql::DefineRole& define);
Result run(State& state, const hiveql::GrantRoles& grant);
Result run(State& state, const hiveql::SetRole& set);
Result run(State& state, const hiveql::ShowRoles& show);

// masks.cpp
Result run(State& state, const hiveql::SetMask& set);

// queries.cpp
Result run(State& state, const hiveql::Query& query);
Result run(State& state, const hiveql::Explain& explain);
/// Runs a query to its end, whatever `dipper.follow` says.
Result answer(State& state, const hiveql::Query& query);

// parquet_file.cpp
Result write_parquet(State& state, const hiveql::Statement& statement, Spool& file);

// follow.cpp
Result follow(State& state, const hiveql::Query& query);

// apply_changes.cpp
Result run(State& state, const hiveql::ApplyChanges& apply);

// define_pipe.cpp
Result run(State& state, const hiveql::CreatePipe& create);
Result run(State& state, const hiveql::AlterPipe& alter);
Result run(State& state, const hiveql::DropPipe& drop);

// run_pipe.cpp. A run keeps the steps that it has committed.
Result run(State& state, const hiveql::RunPipe& run);

// show_pipes.cpp
Result run(State& state, const hiveql::ShowPipes& show);
Result run(State& state, const hiveql::ShowPipe& show);
/// Of every database, which a first column names.
Result show_all_pipes(State& state);

// indexes.cpp. A build keeps the files that it has finished.
Result run(State& state, const hiveql::CreateIndex& create);
Result run(State& state, const hiveql::AlterIndex& alter);
Result run(State& state, const hiveql::DropIndex& drop);
Result run(State& state, const hiveql::ShowIndexes& show);
/// Of every table that the user may see, which the first two columns name.
Result show_all_indexes(State& state);

// insert.cpp
Result run(State& state, const hiveql::Insert& insert);
Result run(State& state, const hiveql::MultiInsert& inserts);

// rewrite.cpp
Result run(State& state, const hiveql::Merge& merge);
Result run(State& state, const hiveql::Concatenate& concatenate);

// load.cpp
Result run(State& state, const hiveql::LoadData& load);

// create_table.cpp
Result run(State& state, const hiveql::CreateTable& create);
Result run(State& state, const hiveql::CreateView& create);

// alter_table.cpp
Result run(State& state, const hiveql::AlterTable& alter);

// drop_table.cpp
Result run(State& state, const hiveql::DropTable& drop);
Result run(State& state, const hiveql::TruncateTable& truncate);

// undrop.cpp
Result run(State& state, const hiveql::UndropTable& undrop);
Result run(State& state, const hiveql::PurgeTrash& purge);
Result run(State& state, const hiveql::ShowTrash& show);

// partitions.cpp
Result run(State& state, const hiveql::AlterPartitions& alter);
Result run(State& state, const hiveql::ShowPartitions& show);

// inspect_files.cpp
Result run(State& state, const hiveql::CheckTable& check);
Result run(State& state, const hiveql::AnalyzeTable& analyze);

// databases.cpp
Result run(State& state, const hiveql::CreateDatabase& create);
Result run(State& state, const hiveql::DropDatabase& drop);
Result run(State& state, const hiveql::DescribeDatabase& describe);
Result run(State& state, const hiveql::Use& use);

// functions.cpp
Result run(State& state, const hiveql::CreateMacro& create);
Result run(State& state, const hiveql::CreateFunction& create);
Result run(State& state, const hiveql::DropFunction& drop);
Result run(State& state, const hiveql::DescribeFunction& describe);

// show.cpp
Result run(State& state, const hiveql::ShowNames& show);
Result run(State& state, const hiveql::Set& set);
Result run(State& state, const hiveql::Reset& reset);

// show_jobs.cpp
Result run(State& state, const hiveql::ShowJobs& show);
Result run(State& state, const hiveql::KillQuery& kill);

// show_topics.cpp
Result show_topics(State& state, const std::optional<std::string>& pattern);

// describe.cpp
Result run(State& state, const hiveql::ShowTable& show);
Result run(State& state, const hiveql::DescribeTable& describe);
/// The columns that `*` gives.
std::vector<Field> visible_fields(State& state, const catalog::Table& table);

/// Such as a TBLPROPERTIES clause, on lines of its own and without secrets. Empty if there are no properties.
std::string property_list(std::string_view clause, const Properties& properties);
void keep_matching(std::vector<std::string>& names, const std::optional<std::string>& pattern);

}  // namespace dipper::session
