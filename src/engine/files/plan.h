#pragma once

#include <duckdb.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/files/filter_hints.h"
#include "iceberg/predicate.h"
#include "lake/table.h"

namespace dipper::engine::duck {

/// What one scan of a table's files reads. The scan's columns are the stored columns, the partition keys, the file's
/// URI and the file's id. Calls throw DuckDB's exceptions, as its callbacks must. Not thread-safe.
class FilePlan {
 public:
  /// A plan that reads the whole table at `index` in the running job.
  FilePlan(duckdb::ClientContext& client, std::size_t index);
  /// The running job must be the job under which the plan was serialised.
  static FilePlan deserialize(duckdb::Deserializer& in);
  void serialize(duckdb::Serializer& out) const;

  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] const lake::Table& table() const { return *table_; }
  /// Has the optimiser use the files' footers, and see that this scan and another of the same table are alike.
  void use_footers(duckdb::ClientContext& client);
  [[nodiscard]] bool uses_footers() const { return uses_footers_; }
  [[nodiscard]] const FilterHints& hints() const { return hints_; }
  void declare(duckdb::vector<duckdb::LogicalType>& types, duckdb::vector<std::string>& names) const;
  /// The values of the columns that follow the stored columns. The values are constant within a file.
  [[nodiscard]] std::vector<duckdb::Value> constants(const lake::DataFile& file) const;

  /// Both overloads drop the partitions, or an Iceberg table's files, in which no row can pass the filters. Neither
  /// lists a folder or reads a manifest.
  void narrow(duckdb::ClientContext& client, const duckdb::LogicalGet& get,
              const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& filters);
  void narrow(duckdb::ClientContext& client, const duckdb::vector<duckdb::column_t>& columns,
              const duckdb::TableFilterSet& filters);

  [[nodiscard]] std::vector<lake::DataFile> files() const;
  [[nodiscard]] duckdb::unique_ptr<duckdb::NodeStatistics> estimate() const;
  /// Small tables are read by one thread, which is no slower and keeps their order.
  [[nodiscard]] bool is_worth_threads() const;
  [[nodiscard]] duckdb::InsertionOrderPreservingMap<std::string> describe() const;

  /// Runs `look`, which says whether the files have any of the table's columns, unless it has said so before for a copy
  /// of this plan. A serialised plan remembers that. Thread-safe.
  void confirm_columns(const std::function<bool()>& look) const;

 private:
  struct Confirmation {
    std::mutex mutex;
    bool is_given = false;
  };
  using Tests = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

  const std::vector<lake::Partition>& partitions(const catalog::PartitionFilter& filter = {}) const;
  [[nodiscard]] std::uint64_t bytes() const;
  /// Keeps the partitions that pass the tests. The tests refer to partition keys by index.
  void keep_passing(duckdb::ClientContext& client, const Tests& tests);

  std::size_t index_;
  std::shared_ptr<const lake::Table> table_;
  bool uses_footers_ = false;
  FilterHints hints_;
  /// What the filters imply, for an Iceberg table.
  iceberg::Predicate predicate_;
  /// Empty until the catalog has been asked.
  mutable std::optional<std::vector<lake::Partition>> partitions_;
  std::shared_ptr<Confirmation> columns_ = std::make_shared<Confirmation>();
};

/// A value in the form in which the engine holds its type.
duckdb::Value engine_value(const Value& value, const Type& type);

/// The plan of a file scan in any format, or null if `get` is another kind of scan.
const FilePlan* files_read_by(const duckdb::LogicalGet& get);

}  // namespace dipper::engine::duck
