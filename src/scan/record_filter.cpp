#include "scan/record_filter.h"

#include <algorithm>

namespace dipper::scan {
namespace {

std::vector<Subject> tested_subjects(const Predicate& predicate) {
  std::vector<Subject> subjects;
  const std::function<void(const Predicate&)> gather = [&](const Predicate& part) {
    if (part.has_subject()) subjects.push_back(part.subject);
    std::ranges::for_each(part.children, gather);
  };
  gather(predicate);
  return subjects;
}

bool value_passes(const Predicate& test, const formats::ColumnReader& column, std::size_t row) {
  if (test.kind == Predicate::Kind::Ranks) return test.values.contains(rank_of(column, row));
  const std::string_view text = column.text(row);
  if (test.kind == Predicate::Kind::Equals) return std::ranges::binary_search(test.texts, text, std::less<>());
  if (test.kind == Predicate::Kind::Contains) return text.find(test.texts[0]) != std::string_view::npos;
  return test.kind == Predicate::Kind::AtLeast ? text >= test.texts[0] : text <= test.texts[0];
}

}  // namespace

struct RecordFilter::Row {
  std::int32_t partition;
  const kafka::Record& record;
  std::span<const formats::ColumnReader> columns;
  std::size_t index;
};

RecordFilter::RecordFilter(Predicate predicate, const Table& table, const Cancellation& cancellation)
    : predicate_(std::move(predicate)),
      subjects_(tested_subjects(predicate_)),
      decoder_(table, subjects_, cancellation) {}

std::optional<std::span<kafka::Record>> RecordFilter::attempt(std::int32_t partition,
                                                              std::span<kafka::Record> records) {
  const std::span<const formats::ColumnReader> columns = decoder_.decode(records);
  if (decoder_.met_bad_record()) return std::nullopt;
  return keep_records(
      records, [&](std::size_t index) { return holds(predicate_, {partition, records[index], columns, index}); });
}

std::span<kafka::Record> RecordFilter::apply_dropping_bad(std::int32_t partition, std::span<kafka::Record> records) {
  if (const auto kept = attempt(partition, records)) return *kept;
  return keep_records(records, [&](std::size_t index) {
    const auto kept = attempt(partition, records.subspan(index, 1));
    return kept && !kept->empty();
  });
}

bool RecordFilter::holds(const Predicate& predicate, const Row& row) const {
  const auto child_holds = [&](const Predicate& child) { return holds(child, row); };
  if (predicate.kind == Predicate::Kind::And) return std::ranges::all_of(predicate.children, child_holds);
  if (predicate.kind == Predicate::Kind::Or) return std::ranges::any_of(predicate.children, child_holds);
  if (predicate.kind == Predicate::Kind::In) {
    if (predicate.column == Metadata::Partition) return predicate.values.contains(row.partition);
    return predicate.values.contains(predicate.column == Metadata::Offset ? row.record.offset : row.record.timestamp);
  }
  const std::size_t place =
      std::ranges::lower_bound(decoder_.columns(), predicate.subject.column) - decoder_.columns().begin();
  return any_value(
      row.columns[place], row.index, predicate.subject.path,
      [&](const formats::ColumnReader& column, std::size_t at) { return value_passes(predicate, column, at); });
}

}  // namespace dipper::scan
