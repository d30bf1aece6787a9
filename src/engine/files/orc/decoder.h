#pragma once

#include <duckdb.hpp>

#include <optional>
#include <orc/Vector.hh>
#include <string>
#include <vector>

#include "engine/files/orc/matching.h"
#include "engine/files/orc/texts.h"
#include "engine/files/orc/times.h"

namespace dipper::engine::duck::orcfile {

/// What the decoders of one stripe share.
struct Decoding {
  const lake::Table& table;
  const lake::DataFile& file;
  /// By id: whether the library's batches hold the column.
  std::vector<bool> selected;
  /// The name of the writer's time zone, or empty.
  std::string zone;
  bool is_julian = false;
  /// The scale that the library gives to Hive 0.11's decimals.
  int open_scale = 0;
  std::uint64_t rows = 0;
};

/// Moves one column, or a part of one, from the library's batches to vectors of the table's type. The arguments must
/// outlive it. Calls throw Error or Malformed. Not thread-safe.
class ColumnDecoder {
 public:
  /// `match` is a field of `parent`, which is null for the part of a value that is no struct.
  ColumnDecoder(const Decoding& decoding, const Field& column, const Match& match, const StoredColumn* parent);

  /// Fills an empty vector with this field of the batch. The vector stays flat unless the field is a whole column.
  void decode_field(const orc::ColumnVectorBatch* structure, duckdb::Vector& target, idx_t rows);

 private:
  void decode(const orc::ColumnVectorBatch* batch, duckdb::Vector& target, idx_t rows);
  void decode_items(const orc::ColumnVectorBatch& batch, duckdb::Vector& target, idx_t rows);
  void decode_union(const orc::UnionVectorBatch& batch, duckdb::Vector& target, idx_t rows);
  /// Fills a vector of `own_`.
  void decode_scalar(const orc::ColumnVectorBatch& batch, duckdb::Vector& target, idx_t rows);
  void decode_changed(const orc::ColumnVectorBatch& batch, duckdb::Vector& target, idx_t rows);
  /// Fails for an exact table. Otherwise gives the notice, if there is one.
  void report_loss(std::string_view notice = {}) const;

  const Decoding& decoding_;
  const Field& column_;
  const Match& match_;
  bool is_column_;
  /// The field's place among those of its struct's batch.
  std::size_t place_ = 0;
  /// The type in which a scalar is decoded, before any conversion.
  Type own_;
  std::vector<ColumnDecoder> parts_;
  std::optional<TextDecoder> texts_;
  std::optional<WriterClock> clock_;
};

}  // namespace dipper::engine::duck::orcfile
