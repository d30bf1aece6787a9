#pragma once

#include "common/os/spool.h"
#include "execution/result.h"
#include "hiveql/statement.h"
#include "tables/kind.h"

/// Runs each kind of statement. A function that fails throws Error, and changes nothing.
namespace dipper::pipes {
struct PipePlan;
}  // namespace dipper::pipes

namespace dipper::statements {

using execution::Result;
using tables::Capability;
using tables::CatalogScope;
using tables::has;
using tables::ReadScope;
using tables::Right;
using tables::WriteScope;

/// Cuts a query into tasks for another engine. Each row of the result is a kind and some bytes for `engine::Task`.
Result divide_statement(const ReadScope& scope, const hiveql::Statement& statement, std::size_t slots);
void add_host_function(execution::SessionState& session, const std::string& name, const engine::HostFunction& function);

// needs.cpp. Both functions throw Denied.
void authorize(const CatalogScope& scope, const hiveql::Statement& statement);
/// Call under a `pipes::RunAsPipe`.
void authorize_writes(const CatalogScope& scope, const pipes::PipePlan& plan);

// grants.cpp
Result run(const CatalogScope& scope, const hiveql::GrantPrivileges& statement);
Result run(const CatalogScope& scope, const hiveql::SetOwner& set);
Result run(const CatalogScope& scope, const hiveql::ShowGrants& show);

// roles.cpp
Result run(const CatalogScope& scope, const hiveql::DefineRole& define);
Result run(const CatalogScope& scope, const hiveql::GrantRoles& grant);
Result run(const CatalogScope& scope, const hiveql::SetRole& set);
Result run(const CatalogScope& scope, const hiveql::ShowRoles& show);

// masks.cpp
Result run(const ReadScope& scope, const hiveql::SetMask& set);

// queries.cpp
Result run(const ReadScope& scope, const hiveql::Query& query);
Result run(const ReadScope& scope, const hiveql::Explain& explain);
/// Runs a query to its end, whatever `dipper.follow` says.
Result answer(const ReadScope& scope, const hiveql::Query& query);

// parquet_file.cpp
Result write_parquet(const WriteScope& scope, const hiveql::Statement& statement, Spool& file);

// follow.cpp
Result follow(const ReadScope& scope, const hiveql::Query& query);

// define_pipe.cpp
Result run(const WriteScope& scope, const hiveql::CreatePipe& create);
Result run(const WriteScope& scope, const hiveql::AlterPipe& alter);
Result run(const WriteScope& scope, const hiveql::DropPipe& drop);

// run_pipe.cpp. A run keeps the steps that it has committed.
Result run(const WriteScope& scope, const hiveql::RunPipe& run);

// show_pipes.cpp
Result run(const ReadScope& scope, const hiveql::ShowPipes& show);
Result run(const CatalogScope& scope, const hiveql::ShowPipe& show);
/// Lists the pipes of every database. The first column names the database.
Result show_all_pipes(const ReadScope& scope);

// indexes.cpp. A build keeps the files that it has finished.
Result run(const ReadScope& scope, const hiveql::CreateIndex& create);
Result run(const ReadScope& scope, const hiveql::AlterIndex& alter);
Result run(const CatalogScope& scope, const hiveql::DropIndex& drop);
Result run(const ReadScope& scope, const hiveql::ShowIndexes& show);
/// Lists the indexes of every table that the user may see. The first two columns name the table.
Result show_all_indexes(const ReadScope& scope);

// insert.cpp
Result run(const WriteScope& scope, const hiveql::Insert& insert);
Result run(const WriteScope& scope, const hiveql::MultiInsert& inserts);

// merge.cpp
Result run(const WriteScope& scope, const hiveql::ApplyChanges& apply);
Result run(const WriteScope& scope, const hiveql::Merge& merge);
Result run(const WriteScope& scope, const hiveql::Concatenate& concatenate);

// load.cpp
Result run(const WriteScope& scope, const hiveql::LoadData& load);

// create_table.cpp
/// Adds a defined table to the catalog, with its folder and any rows of AS SELECT. The metastore's port calls this too.
void create_table(const WriteScope& scope, const hiveql::CreateTable& create, catalog::Table table);
Result run(const WriteScope& scope, const hiveql::CreateTable& create);
Result run(const ReadScope& scope, const hiveql::CreateView& create);

// alter_table.cpp
/// Changes a table's definition with `edit`, which may be called several times. The metastore's port calls this too.
using TableEdit = std::function<void(catalog::Table&)>;
void alter_table(const WriteScope& scope, const hiveql::AlterTable& alter, const TableEdit& edit);
Result run(const WriteScope& scope, const hiveql::AlterTable& alter);

// drop_table.cpp
Result run(const WriteScope& scope, const hiveql::DropTable& drop);
Result run(const WriteScope& scope, const hiveql::TruncateTable& truncate);

// maintenance.cpp
Result run(const WriteScope& scope, const hiveql::ExpireSnapshots& expire);
Result run(const WriteScope& scope, const hiveql::OptimizeTable& optimize);

// undrop.cpp
Result run(const WriteScope& scope, const hiveql::UndropTable& undrop);
Result run(const CatalogScope& scope, const hiveql::PurgeTrash& purge);
Result run(const CatalogScope& scope, const hiveql::ShowTrash& show);

// partitions.cpp
Result run(const WriteScope& scope, const hiveql::AlterPartitions& alter);
Result run(const ReadScope& scope, const hiveql::ShowPartitions& show);

// inspect_files.cpp
Result run(const WriteScope& scope, const hiveql::CheckTable& check);
Result run(const WriteScope& scope, const hiveql::AnalyzeTable& analyze);

// databases.cpp
Result run(const CatalogScope& scope, const hiveql::CreateDatabase& create);
Result run(const WriteScope& scope, const hiveql::DropDatabase& drop);
Result run(const CatalogScope& scope, const hiveql::DescribeDatabase& describe);
Result run(const CatalogScope& scope, const hiveql::Use& use);

// functions.cpp
Result run(const ReadScope& scope, const hiveql::CreateMacro& create);
Result run(const CatalogScope& scope, const hiveql::CreateFunction& create);
Result run(const CatalogScope& scope, const hiveql::DropFunction& drop);
Result run(const CatalogScope& scope, const hiveql::DescribeFunction& describe);

// show.cpp
Result run(const ReadScope& scope, const hiveql::ShowNames& show);
Result run(const CatalogScope& scope, const hiveql::Set& set);
Result run(const CatalogScope& scope, const hiveql::Reset& reset);

// show_topics.cpp
Result show_topics(const CatalogScope& scope, const std::optional<std::string>& pattern);

// describe.cpp
Result run(const CatalogScope& scope, const hiveql::ShowTable& show);
Result run(const ReadScope& scope, const hiveql::DescribeTable& describe);
/// Prints a clause such as TBLPROPERTIES, on its own lines and without secrets. Empty if there are no properties.
std::string property_list(std::string_view clause, const Properties& properties);
void keep_matching(std::vector<std::string>& names, const std::optional<std::string>& pattern);

}  // namespace dipper::statements
