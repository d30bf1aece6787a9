#pragma once

#include <memory>
#include <optional>
#include <string>

#include "iceberg/table_metadata.h"
#include "pipes/by_name.h"
#include "pipes/position_topic.h"
#include "scan/plan.h"
#include "tables/kind.h"
#include "tables/topic/topic.h"

/// What the statements about pipes share. Calls throw Error.
namespace dipper::pipes {

using tables::Capability;
using tables::CatalogScope;
using tables::has;
using tables::ReadScope;
using tables::Right;
using tables::WriteScope;

catalog::Pipe require_pipe(const CatalogScope& scope, const hiveql::TableName& name);
/// Changes the stored pipe in one transaction, and returns the changed pipe.
catalog::Pipe edit_pipe(const CatalogScope& scope, const catalog::Pipe& pipe,
                        const std::function<void(catalog::Pipe&)>& edit);
/// Call inside the transaction that commits the position's rows.
void set_position(const CatalogScope& scope, catalog::Pipe& pipe, Position position);
/// Stores the definition of a source without DDL, unless the pipe already has that one.
void pin_source(const CatalogScope& scope, catalog::Pipe& pipe, const std::string& pinned_source);
/// Waits until no run or move of the pipe is under way, and reloads `pipe`. The returned lock blocks runs and moves.
ByteLocks lock_pipe(const CatalogScope& scope, catalog::Pipe& pipe);

/// While this object lives, the statement has a pipe's settings and database, and optionally the pipe owner's rights.
class RunAsPipe {
 public:
  enum class Rights : bool { Owners, Readers };

  RunAsPipe(const CatalogScope& scope, const catalog::Pipe& pipe, Rights rights = Rights::Owners);
  RunAsPipe(const RunAsPipe&) = delete;
  RunAsPipe& operator=(const RunAsPipe&) = delete;
  ~RunAsPipe();

 private:
  const CatalogScope& scope_;
  execution::Settings settings_;
  engine::Dialect dialect_;
  std::string database_;
  Rights rights_;
};

/// What a pipe's body reads and writes now. Create and use the plan under a `RunAsPipe`. No broker is contacted,
/// unless the source is a topic without DDL that the pipe has not pinned.
struct PipePlan {
  /// `pinned_source` is the pipe's `source`.
  PipePlan(const ReadScope& scope, hiveql::PipeBody pipe_body, const std::string& pinned_source);
  /// The plan of the pipe's stored body.
  PipePlan(const ReadScope& scope, const catalog::Pipe& pipe);

  /// Null for APPLY CHANGES.
  [[nodiscard]] const hiveql::Insert* insert() const { return std::get_if<hiveql::Insert>(&body.statement); }
  /// Whether the body is an APPLY CHANGES FROM DEBEZIUM. Its first records create its tables.
  [[nodiscard]] bool follows_database() const {
    return insert() == nullptr && std::get<hiveql::ApplyChanges>(body.statement).debezium;
  }
  /// Empty unless the target is a topic.
  [[nodiscard]] std::optional<PositionTopic> position_topic(const ReadScope& scope, const catalog::Pipe& pipe) const;
  /// The names with which the body reads only a part of the source.
  [[nodiscard]] tables::Binder binder(const ReadScope& scope, scan::Plan part) const;
  /// Whether the source has no DDL and had no values, so that a record that comes now could not be read.
  [[nodiscard]] bool is_source_blank() const { return sampled && sampled->is_blank; }

  hiveql::PipeBody body;
  hiveql::TableName source_name;
  /// Its id is 0 for a topic without DDL.
  catalog::Table source_table;
  std::shared_ptr<const scan::Table> source;
  /// Set if the source has no DDL, except for FROM DEBEZIUM: what its sample showed, and how the body reads it.
  std::optional<tables::PinnedTopic> sampled;
  std::shared_ptr<const tables::PinnedTopic> pinned;
  /// Whether the result depends on which records a run takes.
  bool is_per_run = false;
  /// The Kafka tables, other than the source, that the body reads.
  std::vector<std::string> read_whole;

  /// Empty for an APPLY CHANGES whose table does not exist yet.
  catalog::Table target;
  /// Null unless the target is an Iceberg table. The plan fits this metadata's schema.
  iceberg::MetadataPtr target_metadata;

  // Fields for an INSERT only.
  /// Null unless the target is a topic.
  std::shared_ptr<const scan::Table> target_topic;
  engine::ColumnMapping mapping;
  /// Set if `*` passes on the fields of a source without DDL. The body is then the one in here.
  std::optional<ByName> by_name;

  std::optional<hiveql::TableName> bad_records;

 private:
  void find_target(const ReadScope& scope, const hiveql::TableName& name);
  void find_source(const ReadScope& scope, const std::string& pinned_source);
  void match_columns(const ReadScope& scope);
};

/// Which columns an INSERT gives to a table of files or an Iceberg table.
engine::ColumnMapping mapping_to_files(const ReadScope& scope, const hiveql::Insert& insert,
                                       const catalog::Table& table);

std::shared_ptr<kafka::Cluster> producers_cluster(const CatalogScope& scope, const scan::Table& topic);

}  // namespace dipper::pipes
