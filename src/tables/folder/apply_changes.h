#pragma once

#include <cstdint>
#include <list>
#include <vector>

#include "engine/dimension/steps.h"
#include "execution/result.h"
#include "tables/folder/table_writer.h"

namespace dipper::tables {

/// How many keys had each outcome.
struct ChangeCounts {
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
  std::int64_t unchanged = 0;

  ChangeCounts& operator+=(const ChangeCounts& more);
  [[nodiscard]] std::int64_t changed() const { return inserted + updated + deleted; }
  [[nodiscard]] execution::Result result() const;
};

/// One APPLY CHANGES, as part of a transaction. The arguments must outlive the applier. Calls throw Error.
class ChangeApplier {
 public:
  /// Locks the statement's tables and `others_to_lock`, checks the statement, and starts creating any missing table.
  ChangeApplier(const ReadScope& scope, Transaction& transaction, const hiveql::ApplyChanges& apply,
                engine::Names& names, std::vector<catalog::Table> others_to_lock = {});

  ChangeCounts apply();
  /// Call last, inside the transaction's commit.
  void record();
  [[nodiscard]] const std::list<TableWriter>& writers() const { return writers_; }

 private:
  struct Target {
    int type;
    catalog::Table table;
    std::optional<engine::dimension::Roles> roles;
  };

  Target find_target(const hiveql::TableName& name, int type);
  void prepare(Target& target, const std::vector<Field>& source);
  engine::dimension::Steps steps_for(const Target& target);
  ChangeCounts apply_to(const Target& target);
  /// Throws if the query finds an event.
  void refuse_any(engine::Translation query, std::string_view problem, std::string hint);
  void write(const catalog::Table& table, engine::dimension::Held id, engine::Translation changes);

  const ReadScope& scope_;
  Transaction& transaction_;
  const hiveql::ApplyChanges& apply_;
  std::vector<Target> targets_;
  engine::Translation events_;
  std::list<TableWriter> writers_;
};

}  // namespace dipper::tables
