#include "engine/files/parquet/dictionaries.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>

#include <bitset>
#include <span>

namespace dipper::engine::duck {
namespace {

idx_t usual_limit(const duckdb::ColumnDataCollection& rows) { return rows.Count() / 5; }

/// Whether the column may have too many values for the low limit, and few enough for the usual one.
bool needs_usual_limit(duckdb::ColumnDataCollection& rows, duckdb::column_t column) {
  // Values that share a bit make the count fall short, by 6% at the low limit.
  constexpr idx_t kSurelyLow = DictionarySurvey::kLowLimit * 7 / 8;
  if (rows.Types()[column].IsNested()) return true;
  std::bitset<1 << 16> seen;
  duckdb::Vector hashes(duckdb::LogicalType::HASH);
  for (duckdb::DataChunk& chunk : rows.Chunks({column})) {
    duckdb::VectorOperations::Hash(chunk.data[0], hashes, chunk.size());
    hashes.Flatten(chunk.size());
    for (const duckdb::hash_t hash : std::span(duckdb::FlatVector::GetData<duckdb::hash_t>(hashes), chunk.size())) {
      seen.set(hash % seen.size());
    }
    if (seen.count() > usual_limit(rows)) return false;
  }
  return seen.count() > kSurelyLow;
}

}  // namespace

bool DictionarySurvey::allows_low_limit(duckdb::ColumnDataCollection& rows) {
  constexpr std::size_t kGroupsPerLook = 8;
  if (usual_limit(rows) <= kLowLimit) return false;
  if (groups_++ % kGroupsPerLook != 0) return allows_;
  bool allows = true;
  for (duckdb::column_t column = 0; allows && column < rows.ColumnCount(); ++column) {
    allows = !needs_usual_limit(rows, column);
  }
  allows_ = allows;
  return allows;
}

}  // namespace dipper::engine::duck
