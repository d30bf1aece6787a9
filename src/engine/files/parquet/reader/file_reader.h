#pragma once

#include <parquet_reader.hpp>

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "engine/files/parquet/reader/pages.h"
#include "engine/files/parquet/reader/statistics.h"

namespace dipper::engine::duck {

/// DuckDB's reader of one Parquet file, over a footer that Dipper may edit until the scan starts.
class FileReader final : public duckdb::ParquetReader {
 public:
  /// `handed` is the handle on `file`. `path` is for messages.
  FileReader(duckdb::ClientContext& client, const duckdb::OpenFileInfo& handed, std::shared_ptr<storage::Reader> file,
             std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// No other reader shares the footer.
  duckdb_parquet::FileMetaData& footer() { return const_cast<duckdb_parquet::FileMetaData&>(*GetFileMetadata()); }

  /// Has the chunks of a leaf column unpacked where DuckDB needs that.
  void unpack_as_needed(const duckdb::ParquetColumnSchema& leaf);
  /// Has malformed bytes in a column's strings read as U+FFFD. `on_repair` is called first, on any thread.
  void repair_text(std::size_t column, std::function<void()> on_repair) { repaired_[column] = std::move(on_repair); }
  void skip_group(std::size_t group) { skipped_.insert(group); }
  /// `place` is among the columns that the scan returns.
  void expect_within(std::size_t place, Bounds bounds) { checks_.emplace_back(place, BoundsCheck(bounds)); }

  bool TryInitializeScan(duckdb::ClientContext& client, duckdb::GlobalTableFunctionState& scan,
                         duckdb::LocalTableFunctionState& thread) override;
  void PrepareScan(duckdb::ClientContext& client, duckdb::GlobalTableFunctionState& scan,
                   duckdb::LocalTableFunctionState& thread) override;
  duckdb::AsyncResult Scan(duckdb::ClientContext& client, duckdb::GlobalTableFunctionState& scan,
                           duckdb::LocalTableFunctionState& thread, duckdb::DataChunk& rows) override;

 private:
  std::shared_ptr<storage::Reader> file_;
  std::string path_;
  /// By row group.
  std::vector<PackedChunks> packed_;
  std::map<std::size_t, std::function<void()>> repaired_;
  std::vector<std::pair<std::size_t, BoundsCheck>> checks_;
  std::set<std::size_t> skipped_;
  /// Guarded by the scan's lock.
  std::size_t next_group_ = 0;
};

}  // namespace dipper::engine::duck
