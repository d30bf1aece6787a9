#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/types/type.h"
#include "engine/database.h"
#include "engine/tasks/task_ledger.h"
#include "formats/results/row_printer.h"
#include "formats/text/time_zone.h"

namespace dipper::execution {

/// A statement's result. A result without columns has no rows.
struct Result {
  std::vector<Field> columns;
  /// What Hive prints above each column.
  std::vector<std::string> headings;
  std::unique_ptr<engine::RowStream> rows;
  /// The zone in which a TIMESTAMP WITH LOCAL TIME ZONE prints.
  formats::TimeZone zone;
  /// Whether rows are produced as records arrive, so that the consumer must not hold rows back.
  bool is_live = false;
  /// Whether the only column holds the lines of a text that a person may want to copy.
  bool is_document = false;

  [[nodiscard]] formats::Printed printed() const { return {columns, headings, zone}; }
};

Result values_result(const std::vector<Field>& columns, std::vector<std::vector<Value>> rows);
/// Rows of STRING columns.
Result text_result(const std::vector<std::string>& names, std::vector<std::vector<std::string>> rows);
Result line_result(const std::string& name, const std::vector<std::string>& lines);
Result document_result(const std::string& name, const std::vector<std::string>& lines);

/// How far a statement's scans of topics have come.
struct Progress {
  std::uint64_t records_read = 0;
  /// The number of offsets to read, which exceeds the number of records if a log has gaps. Grows as scans begin.
  std::uint64_t records_planned = 0;
  std::uint64_t splits_done = 0;
  std::uint64_t splits_planned = 0;
  engine::TaskProgress tasks;
  /// Zero between statements.
  std::chrono::duration<double> elapsed{};
};

/// The work that a statement did.
struct Stats {
  /// The rows returned or written.
  std::uint64_t rows = 0;
  std::uint64_t records_read = 0;
  std::uint64_t bytes_fetched = 0;
  std::uint64_t splits = 0;
  std::uint64_t bad_records = 0;
  std::uint64_t files_read = 0;
  /// Of ORC files only.
  std::uint64_t row_groups_read = 0;
  engine::TaskProgress tasks;
  /// `librdkafka` if that reader read any part of a topic, otherwise `direct`. Empty if no topic was read.
  std::string reader;
  double elapsed_ms = 0;
};

/// A JSON array with the `name` and `type` of each column.
std::string columns_as_json(const Result& result);
/// A JSON object on one line, with the statistics and the columns.
std::string stats_as_json(const Result& result, const Stats& stats);

}  // namespace dipper::execution
