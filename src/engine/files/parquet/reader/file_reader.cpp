#include "engine/files/parquet/reader/file_reader.h"

#include <parquet_multi_file_info.hpp>
#include <reader/expression_column_reader.hpp>
#include <reader/struct_column_reader.hpp>

#include "engine/files/parquet/reader/metadata.h"
#include "engine/files/parquet/reader/number_reader.h"
#include "engine/files/parquet/reader/open.h"
#include "engine/files/parquet/reader/text_reader.h"
#include "engine/files/parquet/reader/transport.h"
#include "engine/files/storage_files.h"

namespace dipper::engine::duck {
namespace {

using duckdb::ClientContext;
using duckdb::GlobalTableFunctionState;
using duckdb::LocalTableFunctionState;

/// The row group that a thread is reading.
struct GroupScan final : LocalTableFunctionState {
  idx_t group = 0;
  duckdb::ParquetReaderScanState state{};
  std::vector<std::pair<std::size_t, BoundsCheck>> checks;
};

struct Interface final : duckdb::ParquetMultiFileInfo {
  duckdb::unique_ptr<LocalTableFunctionState> InitializeLocalState(duckdb::ExecutionContext& /*context*/,
                                                                   GlobalTableFunctionState& /*scan*/) override {
    return duckdb::make_uniq<GroupScan>();
  }
  duckdb::unique_ptr<MultiFileReaderInterface> Copy() override { return parquet_interface(); }
};

duckdb::ParquetOptions reading_options() {
  duckdb::ParquetOptions options;
  options.can_have_nan = true;  // Other writers leave NaN out of a row group's bounds.
  return options;
}

duckdb::unique_ptr<duckdb::CachingFileHandle> open_handed(duckdb::CachingFileSystem& files,
                                                          const duckdb::OpenFileInfo& handed) {
  return files.OpenFile(handed, duckdb::FileFlags::FILE_FLAGS_READ);
}

duckdb::shared_ptr<duckdb::ParquetFileMetadataCache> footer_of(ClientContext& client,
                                                               const duckdb::OpenFileInfo& handed,
                                                               const storage::Reader& file, const std::string& path) {
  auto files = duckdb::CachingFileSystem::Get(client);
  return duckdb::make_shared_ptr<duckdb::ParquetFileMetadataCache>(
      read_metadata(file, path), *open_handed(files, handed), nullptr,
      duckdb::make_uniq<duckdb_parquet::FileCryptoMetaData>(), 0);
}

}  // namespace

FileReader::FileReader(ClientContext& client, const duckdb::OpenFileInfo& handed, std::shared_ptr<storage::Reader> file,
                       std::string path)
    : ParquetReader(client, handed, reading_options(), footer_of(client, handed, *file, path)),
      file_(std::move(file)),
      path_(std::move(path)),
      packed_(NumRowGroups()) {}

void FileReader::unpack_as_needed(const duckdb::ParquetColumnSchema& leaf) {
  auto packed = packed_.begin();
  for (duckdb_parquet::RowGroup& group : footer().row_groups) {
    redirect_if_packed(group.columns.at(leaf.column_index).meta_data, leaf, *packed++);
  }
}

bool FileReader::TryInitializeScan(ClientContext& /*client*/, GlobalTableFunctionState& /*scan*/,
                                   LocalTableFunctionState& thread) {
  while (skipped_.contains(next_group_)) ++next_group_;
  if (next_group_ == packed_.size()) return false;
  static_cast<GroupScan&>(thread).group = next_group_++;
  return true;
}

void FileReader::PrepareScan(ClientContext& client, GlobalTableFunctionState& /*scan*/,
                             LocalTableFunctionState& thread) {
  const idx_t group = static_cast<GroupScan&>(thread).group;
  duckdb::ParquetReaderScanState& state = static_cast<GroupScan&>(thread).state;
  InitializeScan(client, state, {group});
  static_cast<GroupScan&>(thread).checks = checks_;
  if (!packed_[group].empty()) {
    // No file has this number, so the next row group gets a new handle.
    state.file_handle = open_handed(fs, hand_over(with_unpacked(*file_, packed_[group]), SIZE_MAX));
    state.prefetch_mode = false;
    state.thrift_file_proto = std::make_unique<CompactProtocol<duckdb::ThriftFileTransport>>(
        std::make_shared<duckdb::ThriftFileTransport>(*state.file_handle, state.prefetch_mode));
  }
  auto& readers = static_cast<duckdb::StructColumnReader&>(*state.root_reader).child_readers;
  for (const duckdb::ColumnIndex& index : column_indexes) {
    const std::size_t column = index.GetPrimaryIndex();
    duckdb::unique_ptr<duckdb::ColumnReader>* place = &readers[column];
    if (expression_map.contains(column)) place = &static_cast<duckdb::ExpressionColumnReader&>(**place).child_reader;
    const duckdb::ParquetColumnSchema& schema = root_schema->children[column];
    const auto text = repaired_.find(column);
    if (auto own =
            text != repaired_.end() ? repairing_reader(*this, schema, text->second) : number_reader(*this, schema)) {
      *place = std::move(own);
    }
  }
}

duckdb::AsyncResult FileReader::Scan(ClientContext& client, GlobalTableFunctionState& /*scan*/,
                                     LocalTableFunctionState& thread, duckdb::DataChunk& rows) {
  auto& scan = static_cast<GroupScan&>(thread);
  duckdb::AsyncResult outcome = ParquetReader::Scan(client, scan.state, rows);
  for (auto& [place, check] : scan.checks) {
    if (!check.holds_for(rows.data[place], rows.size())) {
      throw std::runtime_error("a value lies outside the bounds that its footer gives");
    }
  }
  return outcome;
}

duckdb::shared_ptr<duckdb::BaseFileReader> open_parquet(ClientContext& client, std::shared_ptr<storage::Reader> file,
                                                        std::size_t number, std::string path) {
  const duckdb::OpenFileInfo handed = hand_over(file, number);
  return duckdb::make_shared_ptr<FileReader>(client, handed, std::move(file), std::move(path));
}

void expect_within(duckdb::BaseFileReader& reader, Bounds bounds) {
  static_cast<FileReader&>(reader).expect_within(reader.column_ids.size() - 1, bounds);
}

void read_chunks(ClientContext& client, duckdb::BaseFileReader& reader,
                 const std::function<void(duckdb::DataChunk&)>& visit) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const duckdb::ColumnIndex& column : reader.column_indexes) {
    types.push_back(reader.columns[column.GetPrimaryIndex()].type);
  }
  duckdb::DataChunk rows;
  if (!types.empty()) rows.Initialize(client, types);
  GlobalTableFunctionState scan;
  GroupScan thread;
  while (reader.TryInitializeScan(client, scan, thread)) {
    reader.PrepareScan(client, scan, thread);
    while (reader.Scan(client, scan, thread, rows).GetResultType() != duckdb::AsyncResultType::FINISHED) {
      if (client.interrupted) throw duckdb::InterruptException();
      if (rows.size() > 0) visit(rows);
      rows.SetCardinality(0);
    }
  }
}

duckdb::unique_ptr<duckdb::MultiFileReaderInterface> parquet_interface() { return duckdb::make_uniq<Interface>(); }

}  // namespace dipper::engine::duck
