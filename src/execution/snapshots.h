#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "engine/names.h"
#include "execution/executor.h"
#include "execution/stores.h"

namespace dipper::tables {
struct PathTable;
}  // namespace dipper::tables

namespace dipper::execution {

/// One statement's snapshots of the data that it reads, so that all its scans of a table agree. Calls throw Error.
class Snapshots {
 public:
  Snapshots(Context& context, Stores& stores, Counters& counters, Executor& executor)
      : context_(context), stores_(stores), counters_(counters), executor_(executor) {}

  /// Holds each topic's offsets, as they were when the statement first asked for them.
  scan::Context& topics() { return *counters_.topics(); }
  /// Forgets the topics' offsets, so that the next use of each topic fetches them again.
  void renew_topics() { counters_.restart(context_); }

  /// The snapshot of the lake that holds a location. The first call for a lake takes the snapshot. Throws
  /// Conflict for a new location after `narrow`, if anything was committed since; the next attempt does not narrow.
  std::shared_ptr<lake::Snapshot> at(const std::string& location);
  /// Lets writers clear away the old files of all the tables that the statement has not asked for.
  void narrow();
  /// Notes that the statement has the writer lock of the table at the location, so that the table needs no lease.
  void note_locked(const std::string& location) { locked_.insert(location); }
  [[nodiscard]] bool is_taken(const std::string& location) { return lakes_.contains(&stores_.lake_at(location)); }
  [[nodiscard]] const std::shared_ptr<lake::Counters>& file_counters() const { return counters_.files(); }
  /// The statement's caches of a table's listed files and of a pipe's rows. Each entry starts as null.
  std::shared_ptr<const lake::Table>& files_of(const catalog::Table& table) {
    return tables_[{table.temporary, table.id, table.location}];
  }
  /// The same for a table whose partitions differ in format: one table for each format. The entry starts empty.
  std::vector<std::shared_ptr<const lake::Table>>& files_by_format(const catalog::Table& table) {
    return mixed_tables_[{table.temporary, table.id, table.location}];
  }
  std::shared_ptr<const engine::PipeRows>& rows_of_pipe(const std::string& database, const std::string& name) {
    return pipes_[{database, name}];
  }
  /// What a path in FROM stands for. `release` forgets it.
  std::shared_ptr<const tables::PathTable>& table_at(const std::string& path) { return paths_[path]; }

  /// Releases the file snapshots, and deletes the files that no other snapshot needs. No query may be running. A
  /// statement that commits several times calls this between its commits.
  void release();

 private:
  Context& context_;
  Stores& stores_;
  Counters& counters_;
  Executor& executor_;
  std::map<lake::Lake*, std::shared_ptr<lake::Snapshot>> lakes_;
  std::map<std::tuple<bool, std::int64_t, std::string>, std::shared_ptr<const lake::Table>> tables_;
  std::map<std::tuple<bool, std::int64_t, std::string>, std::vector<std::shared_ptr<const lake::Table>>> mixed_tables_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const engine::PipeRows>> pipes_;
  std::map<std::string, std::shared_ptr<const tables::PathTable>> paths_;
  std::set<std::string> locked_;
  bool may_narrow_ = true;
};

}  // namespace dipper::execution
