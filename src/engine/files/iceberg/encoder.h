#pragma once

#include <memory>
#include <vector>

#include "engine/files/iceberg/constraints.h"
#include "engine/files/parquet/encoder.h"
#include "iceberg/data_files.h"
#include "iceberg/metrics.h"

namespace dipper::engine::duck {

/// Encodes rows as Parquet files of an Iceberg table's current schema. The arguments must outlive the encoder.
class IcebergEncoder final : public ParquetEncoder {
 public:
  /// The layout has the Hive types of the schema's columns.
  IcebergEncoder(duckdb::ClientContext& client, const lake::Layout& layout, const iceberg::TableMetadata& table);

  [[nodiscard]] const std::vector<iceberg::Leaf>& leaves() const { return leaves_; }

  /// Throws InvalidArgument for a value that its field cannot hold.
  void convert(duckdb::DataChunk& rows, duckdb::DataChunk& stored) const override;
  [[nodiscard]] EncodedGroup encode(RowGroup rows) const override;
  /// Takes the place of `open`. Finishing the writer adds the file to `files`, with its metrics.
  [[nodiscard]] std::unique_ptr<FileWriter> open_in(iceberg::DataFiles& files,
                                                    iceberg::PartitionValues partition) const;

 private:
  IcebergEncoder(duckdb::ClientContext& client, const lake::Layout& layout, const iceberg::TableMetadata& table,
                 const lake::Layout& stored);

  const lake::Layout& layout_;
  const iceberg::Schema& schema_;
  /// The columns with BINARY for a uuid, and BIGINT for a time.
  std::vector<Field> stored_columns_;
  std::vector<iceberg::Leaf> leaves_;
  std::vector<FieldConstraints> constraints_;
};

}  // namespace dipper::engine::duck
