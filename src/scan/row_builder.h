#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "formats/format.h"
#include "kafka/record.h"
#include "scan/subject.h"
#include "scan/table.h"

namespace dipper::scan {

/// Turns records into rows of some of a table's columns, applying `dipper.bad.records`. The table must outlive it.
/// Not thread-safe.
class RowBuilder {
 public:
  /// `selected` holds indexes into the table's columns, each at most once. A column in which some of the `leaves` lie
  /// gets only those, unless every column is judged. `policy` overrules the table's.
  RowBuilder(const Table& table, std::vector<std::size_t> selected, const Cancellation& cancellation,
             std::span<const Subject> leaves = {}, std::optional<BadRecords> policy = {});
  ~RowBuilder();

  /// Starts a batch, with a writer for each selected column. They must stay in place until the next call.
  void begin(std::span<formats::ColumnWriter> writers);
  /// Adds the records that are not skipped. There must be room for all. Throws BadRecord.
  void add(std::int32_t partition, std::span<const kafka::Record> records);

  [[nodiscard]] const std::vector<std::size_t>& selected() const { return selected_; }
  /// Whether the rows can tell of a bad field in a column that is not selected.
  [[nodiscard]] bool judges_all() const { return judges_all_; }
  [[nodiscard]] kafka::Needs::Detail detail() const { return detail_; }

  [[nodiscard]] std::size_t size() const { return size_; }
  /// The bytes of the keys and values in this batch.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// The bad records met since the last call.
  std::uint64_t take_bad_records();

 private:
  struct Scratch;

  void aim(std::size_t column, formats::ColumnWriter& writer);
  /// Decodes the values of records from the first on, into the rows from `row` on. Returns their number.
  std::size_t decode_values(formats::Decoder* decoder, formats::Targets targets, std::span<const kafka::Record> records,
                            std::size_t row, std::vector<formats::Fault>& faults);
  /// Decodes records from the first on, of which only the last can have faults. Returns their number.
  std::size_t decode(std::span<const kafka::Record> records);
  /// False if the record is to be skipped.
  bool judge_faults(std::int32_t partition, const kafka::Record& record);
  void add_rows(std::int32_t partition, std::span<const kafka::Record> records, bool are_faulty);

  const Table& table_;
  std::vector<std::size_t> selected_;
  BadRecords policy_;
  bool judges_all_;
  kafka::Needs::Detail detail_ = kafka::Needs::Detail::Whole;
  /// For each selected column.
  std::vector<formats::Projection> projections_;
  /// Empty if none of their columns need be decoded.
  std::unique_ptr<formats::Decoder> decoder_;
  std::optional<KeyColumn::Decoder> key_decoder_;
  bool selects_values_ = false;
  /// Takes the columns that must be judged although they are not selected.
  std::unique_ptr<Scratch> scratch_;
  /// For the format's columns.
  std::vector<formats::ColumnWriter*> targets_;
  formats::ColumnWriter* key_target_ = nullptr;
  std::vector<std::pair<Metadata, formats::ColumnWriter*>> metadata_;
  /// Empty unless a JSON path is selected.
  std::unique_ptr<formats::Decoder> path_decoder_;
  std::vector<formats::ColumnWriter*> path_targets_;
  /// The run of values that is being decoded.
  std::array<std::string_view, 64> values_;
  std::vector<formats::Fault> faults_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
  std::uint64_t bad_records_ = 0;
};

}  // namespace dipper::scan
