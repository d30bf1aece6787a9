#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "common/cancellation.h"
#include "engine/database.h"
#include "engine/names.h"
#include "hiveql/statement.h"
#include "session/credentials.h"
#include "session/depot.h"
#include "session/result.h"
#include "session/rights/access.h"
#include "session/service.h"
#include "session/tables/columns.h"
#include "session/topics.h"
#include "session/workspace.h"

namespace dipper::session {

/// A session as one statement sees it, with a copy of its preferences. This is the one place where a name becomes a
/// table or a function.
class State final : public engine::Names, public Preferences {
 public:
  using TableKey = std::pair<std::string, std::string>;

  explicit State(std::shared_ptr<Workspace> of);

  /// Fixes the statement's time and dialect, and starts its counters.
  void begin_statement();
  /// Ends the snapshots of files, and clears away what only they kept. No query may be running. A statement of several
  /// commits calls it between them.
  void release_tables();
  void finish_statement(bool has_succeeded);
  /// On the engine that the settings choose, or for upkeep in this process.
  [[nodiscard]] engine::Job job(engine::Translation query);
  [[nodiscard]] engine::Job local_job(engine::Translation query);
  /// Any thread may call these. They leave out the times and the rows, and everything if the user may not see all that
  /// is read.
  [[nodiscard]] Progress progress();
  [[nodiscard]] Stats stats();
  /// Gives each notice only once in the session.
  NoticeSink notice_once();
  /// Runs a query with a small result.
  [[nodiscard]] std::vector<std::vector<Value>> values_of(engine::Job query) const;

  // names.cpp
  /// Throws UnknownName.
  void require_database(const std::string& name);
  [[nodiscard]] TableKey key_of(const hiveql::TableName& name) const;
  /// A temporary table hides a permanent one.
  std::optional<catalog::Table> find_table(const hiveql::TableName& name);
  /// The same, and from now on a call that finds another table under the name throws Conflict. So a statement acts on
  /// the table for which its rights were checked.
  std::optional<catalog::Table> pin(const hiveql::TableName& name);
  void forget_pins() { pins_.clear(); }
  /// Stores a table, and gives a new one to its maker. Returns its id.
  std::int64_t put_table(const catalog::Table& table);
  /// Throws UnknownName.
  catalog::Table require_table(const hiveql::TableName& name);
  /// The same for a statement that only reads, which may also name a topic that has no table.
  catalog::Table require_readable(const hiveql::TableName& name, bool is_for_definer = false);
  /// These give those that the user may see, with temporary ones, in order.
  std::vector<std::string> database_names();
  std::vector<catalog::Table> tables_in(const std::string& name);
  std::vector<std::string> table_names(const std::string& in_database);
  /// Splits `database.name`. A name alone is in `otherwise`.
  static TableKey split_name(const std::string& name, const std::string& otherwise);
  std::optional<catalog::Function> find_function(const std::string& name, const std::string& in_database);
  engine::TableMeaning table(const hiveql::TableName& name, const std::string& in_database,
                             engine::Definer* definer) override;
  std::shared_ptr<const engine::PipeRows> pipe(const hiveql::TableName& name, const std::string& in_database) override;
  std::optional<engine::UserFunction> function(const std::string& name, const std::string& in_database) override;
  std::vector<std::string> function_names() override;

  // tables/opening.cpp
  /// Checks a Kafka table's definition.
  std::shared_ptr<const scan::Table> compile(const catalog::Table& table);
  /// Checks the definition of a table of files.
  std::shared_ptr<const lake::Layout> layout(const catalog::Table& table);
  /// A table of files in the statement's snapshot. A statement that replaces files must lock the table first.
  std::shared_ptr<const lake::Table> rows_of(const catalog::Table& table);

  /// Made for the first temporary table.
  Scratch& scratch();
  /// The stored catalog, then the session's if it has one.
  std::vector<catalog::Catalog*> catalogs();
  /// Makes `work` one change to both. Only this may begin one, since it fixes the order in which they are locked.
  void transact(const std::function<void()>& work);
  catalog::Catalog& catalog_of(const catalog::Table& table) { return table.temporary ? scratch().catalog() : catalog; }
  lake::Lake& lake_at(const std::string& location);
  /// Taken at the statement's first call for that lake.
  std::shared_ptr<lake::Snapshot> snapshot_at(const std::string& location);

  std::shared_ptr<Workspace> workspace;
  Service& service;
  Cancellation cancellation;
  Depot depot{*this};
  catalog::Catalog& catalog = depot.catalog();
  Topics topics{*this};
  Access access{*this};
  Credentials credentials{*this};
  std::unique_ptr<engine::Connection> connection;

  // The job gives these.
  std::string job_id;
  /// Without secrets.
  std::string statement;
  NoticeSink notice;
  /// Waits, if reading so many rows needs a turn.
  std::function<void(std::uint64_t rows)> acquire_slot;

  engine::Dialect dialect;
  std::shared_ptr<scan::Context> scans;
  std::shared_ptr<lake::Counters> file_counters;
  std::shared_ptr<engine::TaskLedger> tasks;
  std::uint64_t rows_written = 0;
  /// Whether it has added to the trash or purged from it, and so should empty what has expired.
  bool has_used_trash = false;
  // Any thread may read these two. The second is known before the result is.
  std::atomic<bool> has_written = false;
  std::atomic<bool> expects_rows = false;
  // These come with a client's request.
  bool is_read_only = false;
  bool has_untyped_strings = false;
  /// Whether DROP leaves even the files that a table owns.
  bool keeps_files = false;

 private:
  Properties properties_of(const catalog::Table& table);
  [[nodiscard]] std::string name_of(const catalog::Table& table) const;
  [[nodiscard]] Error no_such_table(const hiveql::TableName& name);
  void remark_on_folders(const catalog::Table& table);

  /// Guards the counters against `progress` and `stats` while they are replaced.
  std::mutex counters_mutex_;
  Scratch* scratch_;
  /// Null until a query runs on Spark.
  std::shared_ptr<engine::Cluster> spark_;
  std::map<lake::Lake*, std::shared_ptr<lake::Snapshot>> snapshots_;
  /// By whether the table is temporary, its id and its location.
  std::map<std::tuple<bool, std::int64_t, std::string>, std::shared_ptr<const lake::Table>> file_tables_;
  std::map<TableKey, std::shared_ptr<const engine::PipeRows>> pipes_;
  /// Whether each is temporary, and its id. Both are 0 for a name that had no table.
  std::map<TableKey, std::pair<bool, std::int64_t>> pins_;
};

}  // namespace dipper::session
