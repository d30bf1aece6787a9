#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "formats/batch.h"
#include "scan/row_builder.h"

namespace dipper::scan {

/// Decodes some columns of records that are only looked at. Each record gives a row, in which what cannot be read is
/// NULL. The table must outlive it. Not thread-safe.
class TrialDecoder {
 public:
  TrialDecoder(const Table& table, const std::vector<std::size_t>& columns, const Cancellation& cancellation)
      : rows_(table, columns, cancellation, BadRecords::Null), batch_(types_of(table, columns)) {}

  /// Takes up to kBatchRows records. The columns live until the next call.
  std::span<const formats::ColumnReader> decode(std::span<const kafka::Record> records) {
    batch_.clear();
    rows_.begin(batch_.writers());
    rows_.add(0, records);
    return batch_.view(records.size()).columns;
  }
  /// Since the last call.
  bool met_bad_record() { return rows_.take_bad_records() > 0; }

 private:
  static std::vector<Type> types_of(const Table& table, const std::vector<std::size_t>& columns) {
    std::vector<Type> types;
    for (const std::size_t column : columns) types.push_back(table.columns()[column].type);
    return types;
  }

  RowBuilder rows_;
  formats::Batch batch_;
};

}  // namespace dipper::scan
