#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <vector>

#include "formats/vectors/batch.h"
#include "scan/row_builder.h"

namespace dipper::scan {

/// Decodes some subjects of records for inspection, not for output. Each record gives a row, in which unreadable values
/// are NULL. The table must outlive the decoder. Not thread-safe.
class TrialDecoder {
 public:
  TrialDecoder(const Table& table, std::span<const Subject> subjects, const Cancellation& cancellation)
      : rows_(table, columns_of(subjects), cancellation, subjects, BadRecords::Null),
        batch_(types_of(table, columns())) {}

  /// The indexes of the columns that hold the subjects, in ascending order.
  [[nodiscard]] const std::vector<std::size_t>& columns() const { return rows_.selected(); }
  /// Decodes up to kBatchRows records. The columns are valid until the next call.
  std::span<const formats::ColumnReader> decode(std::span<const kafka::Record> records) {
    batch_.clear();
    rows_.begin(batch_.writers());
    rows_.add(0, records);
    return batch_.view(records.size()).columns;
  }
  /// Whether a bad record was decoded since the last call.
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
