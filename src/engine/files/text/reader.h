#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/files/text/fit.h"
#include "engine/files/text/split_rows.h"
#include "formats/vectors/batch.h"

namespace dipper::engine::duck {

/// Reads a split's rows into columns. The arguments must outlive the reader. Calls throw Error. Not thread-safe.
class TextReader {
 public:
  TextReader(const lake::Table& table, const TextOptions& options, const TextSplit& split,
             const Cancellation& cancellation);

  /// Reads up to the first row that fits the table. If there are rows but none fits, returns the error for them.
  static std::optional<Error> search_fit(const lake::Table& table, const TextOptions& options,
                                         std::span<const TextSplit> splits, const Cancellation& cancellation);

  [[nodiscard]] const lake::DataFile& file() const { return split_.file; }
  /// Writes up to kBatchRows rows, and returns the row count, which is 0 only at the end.
  std::size_t fill(std::vector<formats::ColumnWriter*> targets);
  /// Whether there were rows so far, and none of them fit the table.
  [[nodiscard]] bool is_misfit() const { return watch_.misfit(file().file.path).has_value(); }
  /// Gives a notice if the rows so far were read in a way that the user may not expect.
  void remark() const;

 private:
  /// Decodes the next row. `faults_` then tells what is wrong with it.
  std::optional<TextRow> decode_next(formats::Targets fields, std::size_t row);
  /// Whether a row with faults is kept. Throws if the table allows no such row.
  bool keeps_bad(const TextRow& text);
  [[nodiscard]] std::string advice_on(const formats::Fault& fault, const TextRow& text) const;
  [[nodiscard]] std::string advice_for_path(const formats::Fault& fault) const;
  [[nodiscard]] const Field& column_of(const formats::Fault& fault) const;
  [[nodiscard]] std::string header_advice() const;
  [[nodiscard]] std::string footer_advice() const;

  const lake::Table& table_;
  const lake::Layout& layout_;
  const TextOptions& options_;
  const TextSplit& split_;
  SplitRows rows_;
  const Preamble& preamble_;
  FitWatch watch_;
  std::unique_ptr<formats::Decoder> decoder_;
  std::vector<formats::Fault> faults_;
  /// Receives the columns that the query leaves out, when every column must be checked for bad values.
  std::optional<formats::Batch> scratch_;
  std::uint64_t rows_seen_ = 0;
  bool has_ended_ = false;
  /// The last row, if it looks like a spreadsheet's footer.
  std::string footer_;
  /// What was wrong with the first row that `keeps_malformed` kept.
  std::string first_kept_;
};

}  // namespace dipper::engine::duck
