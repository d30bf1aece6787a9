#pragma once

#include <duckdb.hpp>
#include <duckdb/function/copy_function.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/files/encoder.h"
#include "engine/files/parquet/dictionaries.h"
#include "engine/files/parquet/reshape.h"
#include "lake/layout.h"

namespace dipper::engine::duck {

/// The form of a table's Parquet files.
struct ParquetForm {
  duckdb::vector<std::string> names;
  duckdb::vector<duckdb::LogicalType> types;
  /// The options of DuckDB's COPY.
  duckdb::case_insensitive_map_t<duckdb::vector<duckdb::Value>> options;
  /// May change each of DuckDB's writers before it has any rows.
  std::function<void(duckdb::GlobalFunctionData&)> adapt;
};

/// DuckDB's own Parquet writer, bound to a form, which must outlive it.
struct BoundCopy {
  BoundCopy(duckdb::ClientContext& of, const ParquetForm& to, std::uint64_t full_bytes,
            std::optional<std::int64_t> dictionary_limit = {});

  duckdb::ClientContext& client;
  const ParquetForm& form;
  duckdb::CopyFunction function;
  std::uint64_t file_bytes;
  duckdb::unique_ptr<duckdb::FunctionData> options;
};

class ParquetWriter final : public FileWriter {
 public:
  ParquetWriter(const BoundCopy& copy, std::unique_ptr<storage::Writer> file);

  /// The group does not belong to this file: DuckDB gives it its offsets only when a file takes it.
  [[nodiscard]] EncodedGroup encode(RowGroup rows) const;
  [[nodiscard]] duckdb::GlobalFunctionData& state() const { return *state_; }

  void write(EncodedGroup rows) override;
  bool is_full() override;
  void finish() override;

 private:
  const BoundCopy& copy_;
  std::unique_ptr<storage::Writer> file_;
  duckdb::unique_ptr<duckdb::GlobalFunctionData> state_;
};

class ParquetEncoder : public FileEncoder {
 public:
  /// `convert` gives each of the layout's columns its `parquet_type`, so a form with other types must override it.
  ParquetEncoder(duckdb::ClientContext& client, const lake::Layout& layout, ParquetForm form);

  [[nodiscard]] const duckdb::vector<duckdb::LogicalType>& types() const override { return form_.types; }
  [[nodiscard]] std::size_t group_rows() const override { return DEFAULT_ROW_GROUP_SIZE; }
  void convert(duckdb::DataChunk& rows, duckdb::DataChunk& stored) const override;
  [[nodiscard]] EncodedGroup encode(RowGroup rows) const override;
  [[nodiscard]] std::unique_ptr<FileWriter> open(std::unique_ptr<storage::Writer> file) const override;

 protected:
  [[nodiscard]] const BoundCopy& copy() const { return copy_; }

 private:
  ParquetForm form_;
  BoundCopy copy_;
  BoundCopy low_copy_;
  // Only a writer can encode, so these two encode the groups of every file. They differ in their dictionaries' limit.
  ParquetWriter usual_;
  ParquetWriter low_;
  mutable DictionarySurvey survey_;
  std::vector<Reshape> reshapes_;
  std::vector<duckdb::LogicalType> reshaped_types_;
};

/// The form with the layout's names and types, and this codec.
ParquetForm parquet_form(const lake::Layout& layout, std::string codec);

}  // namespace dipper::engine::duck
