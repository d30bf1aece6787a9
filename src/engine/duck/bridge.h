#pragma once

#include <duckdb.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/planner/logical_operator.hpp>

#include <atomic>
#include <functional>
#include <map>
#include <vector>

#include "common/error.h"
#include "common/memory/account.h"
#include "engine/database.h"
#include "formats/vectors/column.h"

/// The only code that uses DuckDB's C++ interface.
namespace dipper::engine::duck {

void register_functions(duckdb::ExtensionLoader& loader);
void register_topic_scan(duckdb::ExtensionLoader& loader);
void register_record_columns(duckdb::ExtensionLoader& loader);
void register_file_sink(duckdb::ExtensionLoader& loader);
void register_exchange_scan(duckdb::ExtensionLoader& loader);

/// The COPY format that writes to the running job's FileTarget.
inline constexpr const char* kFileSink = "table_files";

using Plan = duckdb::unique_ptr<duckdb::LogicalOperator>;

class Batches;

/// Rows that one part of a plan produces and another part scans.
struct Exchange {
  duckdb::vector<duckdb::LogicalType> types;
  /// The column names. Empty if the names do not matter.
  duckdb::vector<std::string> names;
  std::function<std::shared_ptr<Batches>()> open;
  std::uint64_t rows = 0;
  /// Whether the exchange lasts until the statement ends, and not just until the query ends.
  bool is_held = false;
  /// For rows on a cluster: the stage that stands for the rows, or the run that keeps the rows there.
  std::optional<Stage> kept;
  std::shared_ptr<ClusterRun> keeper;
};

/// The job that a connection is running, where DuckDB's callbacks can find it.
struct RunningJob : duckdb::ClientContextState {
  static RunningJob& of(duckdb::ClientContext& context) {
    return *context.registered_state->GetOrCreate<RunningJob>("dipper");
  }

  /// Stops the stages whose rows the last query left unread.
  void end_query() {
    std::erase_if(exchanges, [](const auto& entry) { return !entry.second.is_held; });
  }

  /// DuckDB's threads charge the job's account while they run its tasks.
  void OnTaskStart(duckdb::ClientContext& client) override;
  void OnTaskStop(duckdb::ClientContext& client) override;
  /// Whether the calling thread is running a query's task.
  static bool is_in_task();

  Job job;
  std::atomic<memory::Account*> account = nullptr;
  /// Set while the job writes files.
  const FileTarget* target = nullptr;
  std::map<std::int64_t, Exchange> exchanges;
  /// If set, this plan runs in place of the next query's own plan.
  Plan given_plan;
  /// If set, the next query's plan is moved here instead of being run.
  Plan* taken_plan = nullptr;
};

duckdb::LogicalType logical_type(const Type& type);
duckdb::vector<duckdb::LogicalType> logical_types(const std::vector<Field>& columns);
/// A reader of the vector. Flattens the vector first, unless it is a constant of a type that is not nested.
formats::ColumnReader reader_of(duckdb::Vector& vector, const Type& type, std::size_t rows);
inline formats::ColumnWriter writer_of(duckdb::Vector& vector, const Type& type) {
  return {reinterpret_cast<duckdb_vector>(&vector), type};
}

/// Throws an Error as a DuckDB exception. DuckDB keeps only an exception's text and extra fields, and adds to the text,
/// so the Error travels in the extra fields.
[[noreturn]] void throw_through_duckdb(const Error& error);
inline bool is_dippers(const duckdb::ErrorData& failure) { return failure.ExtraInfo().contains("dipper_code"); }
/// The first line of the failure's message. Later lines only quote the generated query.
std::string reason_of(const duckdb::ErrorData& failure);
/// Recovers an Error that crossed DuckDB, or restates DuckDB's own failure in Hive's terms.
Error to_error(const duckdb::ErrorData& failure);

/// Declares a virtual column that a scan returns, unwritten, when its query needs no column.
duckdb::virtual_column_map_t empty_column(duckdb::ClientContext& client,
                                          duckdb::optional_ptr<duckdb::FunctionData> data);

/// Runs a step that calls DuckDB, and turns its exceptions into Error.
template <typename Step>
auto translated(Step step) {
  try {
    return step();
  } catch (const duckdb::Exception& failure) {
    throw to_error(duckdb::ErrorData(failure));
  }
}

/// Runs Dipper's code inside a DuckDB callback, and rethrows an Error with `throw_through_duckdb`.
template <typename Step>
auto guarded(Step step) {
  try {
    return step();
  } catch (const Error& error) {
    throw_through_duckdb(error);
  }
}

}  // namespace dipper::engine::duck
