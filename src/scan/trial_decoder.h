#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <vector>

#include "formats/vectors/batch.h"
#include "scan/row_builder.h"

namespace dipper::scan {

/// Decodes some subjects of records that are only looked at. Each record gives a row, in which what cannot be read is
/// NULL. The table must outlive it. Not thread-safe.
class TrialDecoder {
 public:
  TrialDecoder(const Table& table, std::span<const Subject> subjects, const Cancellation& cancellation)
      : rows_(table, columns_of(subjects), cancellation, subjects, BadRecords::Null),
        batch_(types_of(table, columns())) {}

  /// Those in which the subjects lie, in order.
  [[nodiscard]] const std::vector<std::size_t>& columns() const { return rows_.selected(); }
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
  static std::vector<std::size_t> columns_of(std::span<const Subject> subjects) {
    std::set<std::size_t> columns;
    for (const Subject& subject : subjects) columns.insert(subject.column);
    return {columns.begin(), columns.end()};
  }

  static std::vector<Type> types_of(const Table& table, const std::vector<std::size_t>& columns) {
    std::vector<Type> types;
    for (const std::size_t column : columns) types.push_back(table.columns()[column].type);
    return types;
  }

  RowBuilder rows_;
  formats::Batch batch_;
};

}  // namespace dipper::scan
