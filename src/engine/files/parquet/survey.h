#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/files/parquet/reader/statistics.h"
#include "lake/table.h"

namespace dipper::engine::duck {

/// What the footers of a scan's files say. Counts of rows are exact, since a scan goes by them too. Bounds and counts
/// of NULLs decide answers only if Dipper's own writer gave them, and otherwise only guide estimates.
class Survey {
 public:
  /// Null if the footers would take long to read, or one is damaged. A query reads each footer once for this.
  static std::shared_ptr<const Survey> of(duckdb::ClientContext& client, const lake::Table& table,
                                          const std::vector<lake::DataFile>& files);

  /// False if only the number of rows is known, from an Iceberg table's manifests.
  [[nodiscard]] bool is_of_footers() const { return !columns_.empty(); }
  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  /// Null unless every file holds the column's values as they are.
  [[nodiscard]] const ColumnFacts* facts(std::size_t column) const;
  /// The bounds that the optimiser is told, and that the scan must therefore check.
  [[nodiscard]] std::optional<Bounds> bounds(std::size_t column) const;

 private:
  struct Cache;
  static std::shared_ptr<const Survey> of_footers(duckdb::ClientContext& client, const lake::Table& table,
                                                  const std::vector<lake::DataFile>& files);
  static std::optional<Survey> of_file(duckdb::ClientContext& client, const lake::Table& table,
                                       const lake::DataFile& file);
  void add(const Survey& more);

  std::uint64_t rows_ = 0;
  std::uint64_t chunks_ = 0;
  std::vector<std::optional<ColumnFacts>> columns_;
};

/// Has the Parquet scans of a plan that is yet to be optimised use their footers, if the plan can gain by that.
void plan_with_footers(duckdb::ClientContext& client, duckdb::LogicalOperator& plan);
/// 0 unless `get` is a Parquet scan that has a survey.
std::uint64_t surveyed_rows(duckdb::ClientContext& client, const duckdb::LogicalGet& get);
/// Has the Parquet scan answer the optimiser from its survey.
void offer_statistics(duckdb::TableFunction& scan);

}  // namespace dipper::engine::duck
