#pragma once

#include <functional>
#include <map>
#include <memory>
#include <tuple>

#include "engine/names.h"
#include "execution/executor.h"
#include "execution/stores.h"

namespace dipper::execution {

/// What one statement has fixed of the data that it reads, so that all its scans of a table agree. Calls throw Error.
class Snapshots {
 public:
  Snapshots(Context& context, Stores& stores, Counters& counters, Executor& executor)
      : context_(context), stores_(stores), counters_(counters), executor_(executor) {}

  /// Holds each topic's offsets, as they were when the statement first asked for them.
  scan::Context& topics() { return *counters_.topics(); }
  /// Takes every topic's offsets anew at its next use.
  void renew_topics() { counters_.restart(context_); }

  /// The snapshot of the lake that holds a location. The first call for a lake takes the snapshot.
  std::shared_ptr<lake::Snapshot> at(const std::string& location);
  [[nodiscard]] bool is_taken(const std::string& location) { return lakes_.contains(&stores_.lake_at(location)); }
  [[nodiscard]] const std::shared_ptr<lake::Counters>& file_counters() const { return counters_.files(); }
  /// These two are where the statement keeps a table's listed files and a pipe's rows. Each starts as null.
  std::shared_ptr<const lake::Table>& files_of(const catalog::Table& table) {
    return tables_[{table.temporary, table.id, table.location}];
  }
  std::shared_ptr<const engine::PipeRows>& rows_of_pipe(const std::string& database, const std::string& name) {
    return pipes_[{database, name}];
  }

  /// Ends the snapshots of files, and deletes the files that only they kept. No query may be running. A statement that
  /// commits several times calls this between its commits.
  void release();

 private:
  Context& context_;
  Stores& stores_;
  Counters& counters_;
  Executor& executor_;
  std::map<lake::Lake*, std::shared_ptr<lake::Snapshot>> lakes_;
  std::map<std::tuple<bool, std::int64_t, std::string>, std::shared_ptr<const lake::Table>> tables_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const engine::PipeRows>> pipes_;
};

}  // namespace dipper::execution
