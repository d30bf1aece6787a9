#pragma once

#include <duckdb.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "engine/files/plan.h"
#include "formats/vectors/column.h"

/// The table function of a format that Dipper reads split by split. It binds, prunes partitions, deals the splits to
/// threads, adds each file's constants and serialises. The format supplies a SplitSource.
namespace dipper::engine::duck {

/// A part of a nested column: an index into `Type::fields` for each level, where any index stands for a map's values.
/// An empty path stands for the whole column.
using FieldPath = std::vector<std::size_t>;

/// What one run of a scan needs. Everything here outlives the SplitSource.
struct SplitRequest {
  duckdb::ClientContext& client;
  const FilePlan& plan;
  /// The files to read. A join's keys may have left fewer than the plan has.
  const std::vector<lake::DataFile>& files;
  const Cancellation& cancellation;
  /// For each stored column: the parts that the query reads, which are none if it does not read the column.
  std::vector<std::vector<FieldPath>> columns;
  /// For each stored column: a filter that rows must pass, or null. The scan applies it, and a reader may skip by it.
  std::vector<const duckdb::TableFilter*> filters;
};

/// Reads one split. Calls throw Error. Not thread-safe.
class SplitReader {
 public:
  virtual ~SplitReader() = default;

  [[nodiscard]] virtual const lake::DataFile& file() const = 0;
  /// Writes up to kBatchRows rows, and returns their number, which is 0 only at the end. There is a target for each
  /// stored column, which is null if the query does not read the column.
  virtual std::size_t fill(std::span<duckdb::Vector* const> targets) = 0;
  /// The number within the file of the first row of the last `fill`. The other rows follow it without a gap. Only a
  /// format that can rewrite is asked.
  [[nodiscard]] virtual std::int64_t first_row() const { return 0; }
};

/// A SplitReader that writes its values one by one.
class RowSplitReader : public SplitReader {
 public:
  /// The layout must outlive the reader.
  explicit RowSplitReader(const lake::Layout& layout) : layout_(layout) {}

  std::size_t fill(std::span<duckdb::Vector* const> targets) final;

 private:
  /// As `fill`.
  virtual std::size_t write_rows(const std::vector<formats::ColumnWriter*>& targets) = 0;

  const lake::Layout& layout_;
};

/// The splits of one run of a scan, in the order of their rows. Calls throw Error. Thread-safe.
class SplitSource {
 public:
  virtual ~SplitSource() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;
  /// Each split is opened at most once. Opening a file's first split adds to the table's `files_read`.
  [[nodiscard]] virtual std::unique_ptr<SplitReader> open(std::size_t split) = 0;
};

struct SplitScan {
  /// The table function's name.
  const char* name = nullptr;
  std::unique_ptr<SplitSource> (*start)(const SplitRequest& request) = nullptr;
  /// Whether the format has statistics. Only then does a request have filters, and the scan `file_row_number`.
  bool has_statistics = false;
};

/// Implements `FileFormat::register_scan`.
void register_split_scan(duckdb::ExtensionLoader& loader, const SplitScan& scan);
/// Implements `FileFormat::plan_in`.
const FilePlan& split_scan_plan(const duckdb::FunctionData& data);
/// Tells a scan which parts of a stored column its query reads. Does nothing to any other kind of scan.
void read_only_parts(duckdb::LogicalGet& get, std::size_t column, std::vector<FieldPath> parts);

}  // namespace dipper::engine::duck
