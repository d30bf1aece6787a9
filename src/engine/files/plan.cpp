#include "engine/files/plan.h"

#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/duck/bridge.h"
#include "engine/duck/partition_filter.h"
#include "engine/files/format.h"
#include "engine/files/iceberg/filters.h"
#include "engine/partition_values.h"
#include "iceberg/table_scan.h"
#include "storage/path.h"

namespace dipper::engine::duck {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using Test = duckdb::unique_ptr<Expression>;

/// Empty unless the scan's column is a key.
std::optional<std::size_t> key_at(const lake::Layout& layout, duckdb::column_t column) {
  const std::size_t key = column - layout.columns.size();
  return column >= layout.columns.size() && key < layout.keys.size() ? std::optional(key) : std::nullopt;
}

/// A test of the keys alone that every row which passes the filter passes too. Null if none is known.
Test test_of_keys(const Expression& filter, const duckdb::LogicalGet& get, const lake::Layout& layout) {
  if (filter.GetExpressionClass() == ExpressionClass::BOUND_CONJUNCTION) {
    auto tests = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(filter.GetExpressionType());
    for (const Test& part : filter.Cast<duckdb::BoundConjunctionExpression>().children) {
      Test test = test_of_keys(*part, get, layout);
      if (!test && filter.GetExpressionType() == ExpressionType::CONJUNCTION_OR) return nullptr;
      if (test) tests->children.push_back(std::move(test));
    }
    if (tests->children.size() > 1) return tests;
    return tests->children.empty() ? nullptr : std::move(tests->children[0]);
  }
  bool only_keys = !filter.IsVolatile();
  Test test = filter.Copy();
  duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
      test, [&](duckdb::BoundColumnRefExpression& column, Test& place) {
        const bool is_own = column.binding.table_index == get.table_index && column.depth == 0;
        const auto key =
            is_own ? key_at(layout, get.GetColumnIds()[column.binding.column_index].GetPrimaryIndex()) : std::nullopt;
        only_keys = only_keys && key;
        if (key) place = duckdb::make_uniq<duckdb::BoundReferenceExpression>(column.return_type, *key);
      });
  return only_keys ? std::move(test) : nullptr;
}

}  // namespace

FilePlan::FilePlan(duckdb::ClientContext& client, std::size_t index)
    : index_(index), table_(RunningJob::of(client).job.query.files.at(index)) {
  // An Iceberg table's files may lack all of its columns.
  columns_->is_given = iceberg::TableScan::of(*table_) != nullptr;
}

void FilePlan::serialize(duckdb::Serializer& out) const {
  duckdb::vector<std::pair<std::string, std::string>> kept;
  for (const auto& [name, folder] : partitions_.value_or(std::vector<lake::Partition>())) {
    kept.emplace_back(name, folder);
  }
  out.WriteProperty<std::uint64_t>(100, "table", index_);
  out.WriteProperty(101, "narrowed", partitions_.has_value());
  out.WriteProperty(102, "partitions", kept);
  const std::scoped_lock lock(columns_->mutex);
  out.WriteProperty(103, "confirmed", columns_->is_given);
  out.WriteProperty(104, "footers", uses_footers_);
  out.WriteObject(105, "hints", [&](duckdb::Serializer& inner) { hints_.serialize(inner); });
  if (const auto* scan = iceberg::TableScan::of(*table_)) {
    out.WriteProperty(106, "predicate", to_hex(predicate_.save(scan->schema())));
  }
}

FilePlan FilePlan::deserialize(duckdb::Deserializer& in) {
  FilePlan plan(in.Get<duckdb::ClientContext&>(), in.ReadProperty<std::uint64_t>(100, "table"));
  if (in.ReadProperty<bool>(101, "narrowed")) plan.partitions_.emplace();
  for (auto& [name, folder] : in.ReadProperty<duckdb::vector<std::pair<std::string, std::string>>>(102, "partitions")) {
    plan.partitions_->push_back({std::move(name), std::move(folder)});
  }
  plan.columns_->is_given = in.ReadProperty<bool>(103, "confirmed");
  plan.uses_footers_ = in.ReadProperty<bool>(104, "footers");
  in.ReadObject(105, "hints", [&](duckdb::Deserializer& inner) { plan.hints_ = FilterHints::deserialize(inner); });
  if (const auto* scan = iceberg::TableScan::of(*plan.table_)) {
    plan.predicate_ =
        iceberg::Predicate::load(from_hex(in.ReadProperty<std::string>(106, "predicate")).value_or(""), scan->schema());
  }
  return plan;
}

void FilePlan::use_footers(duckdb::ClientContext& client) {
  const auto& tables = RunningJob::of(client).job.query.files;
  index_ = std::ranges::find(tables, table_) - tables.begin();
  uses_footers_ = true;
}

void FilePlan::confirm_columns(const std::function<bool()>& look) const {
  const std::scoped_lock lock(columns_->mutex);
  if (!columns_->is_given) columns_->is_given = look();
}

void FilePlan::declare(duckdb::vector<duckdb::LogicalType>& types, duckdb::vector<std::string>& names) const {
  types = logical_types(table_->layout().all_columns());
  types.insert(types.end(), {duckdb::LogicalType::VARCHAR, duckdb::LogicalType::BIGINT});
  while (names.size() < types.size()) names.push_back(fmt::format("c{}", names.size()));
}

std::vector<duckdb::Value> FilePlan::constants(const lake::DataFile& file) const {
  const std::vector<Field>& keys = table_->layout().keys;
  std::vector<duckdb::Value> values;
  for (const Value& value : key_values(file.partition->name, keys)) {
    values.push_back(engine_value(value, keys[values.size()].type));
  }
  values.emplace_back(utf8::repair(storage::uri(file.file.path)));
  values.push_back(duckdb::Value::BIGINT(file.id));
  return values;
}

void FilePlan::narrow(duckdb::ClientContext& client, const duckdb::LogicalGet& get, const Tests& filters) {
  Tests tests;
  for (const Test& filter : filters) {
    hints_.note(get, *filter);
    if (Test test = test_of_keys(*filter, get, table_->layout())) tests.push_back(std::move(test));
  }
  keep_passing(client, tests);
  if (const auto* scan = iceberg::TableScan::of(*table_)) {
    predicate_ = iceberg::Predicate::all_of({predicate_, predicate_of(client, scan->schema(), get, filters, hints_)});
  }
}

void FilePlan::narrow(duckdb::ClientContext& client, const duckdb::vector<duckdb::column_t>& columns,
                      const duckdb::TableFilterSet& filters) {
  Tests tests;
  for (const auto& [index, filter] : filters.filters) {
    if (const auto key = key_at(table_->layout(), columns[index])) {
      const duckdb::BoundReferenceExpression column(logical_type(table_->layout().keys[*key].type), *key);
      tests.push_back(filter->ToExpression(column));
    }
  }
  keep_passing(client, tests);
  if (const auto* scan = iceberg::TableScan::of(*table_)) {
    predicate_ = iceberg::Predicate::all_of({predicate_, predicate_of(client, scan->schema(), columns, filters)});
  }
}

void FilePlan::keep_passing(duckdb::ClientContext& client, const Tests& tests) {
  const std::vector<Field>& keys = table_->layout().keys;
  if (tests.empty() || keys.empty()) return;
  std::vector<lake::Partition> kept;
  for (std::span rest = partitions(partition_filter(client, tests, keys)); !rest.empty();) {
    const std::span batch = rest.first(std::min(rest.size(), formats::kBatchRows));
    rest = rest.subspan(batch.size());
    duckdb::DataChunk chunk;
    chunk.Initialize(client, logical_types(keys));
    chunk.SetCardinality(batch.size());
    std::vector<formats::ColumnWriter> writers;
    for (const Field& key : keys) writers.push_back(writer_of(chunk.data[writers.size()], key.type));
    for (std::size_t row = 0; row < batch.size(); ++row) {
      auto writer = writers.begin();
      for (const Value& value : key_values(batch[row].name, keys)) (writer++)->set_value(row, value);
    }
    duckdb::SelectionVector passing(0, batch.size());
    for (const Test& test : tests) {
      try {
        duckdb::SelectionVector passed(batch.size());
        const idx_t count = duckdb::ExpressionExecutor(client, *test).SelectExpression(chunk, passed);
        passed.Sort(count);
        passing.Initialize(passing.Slice(passed, count));
        chunk.Slice(passed, count);
      } catch (const duckdb::Exception&) {
        continue;  // The filter runs again on the rows, and fails there if a row has that value.
      }
    }
    for (std::size_t row = 0; row < chunk.size(); ++row) kept.push_back(batch[passing.get_index(row)]);
  }
  partitions_ = std::move(kept);
}

const std::vector<lake::Partition>& FilePlan::partitions(const catalog::PartitionFilter& filter) const {
  if (!partitions_) partitions_ = guarded([&] { return table_->partitions(filter); });
  return *partitions_;
}

std::vector<lake::DataFile> FilePlan::files() const {
  const auto* scan = iceberg::TableScan::of(*table_);
  return guarded([&] { return scan != nullptr ? scan->files(predicate_) : table_->files(partitions()); });
}

std::uint64_t FilePlan::bytes() const {
  std::uint64_t total = 0;
  for (const lake::DataFile& file : files()) total += file.file.stamp.size;
  return total;
}

duckdb::unique_ptr<duckdb::NodeStatistics> FilePlan::estimate() const {
  if (iceberg::TableScan::of(*table_) != nullptr) {
    idx_t rows = 0;
    for (const lake::DataFile& file : files()) {
      rows += std::clamp<std::int64_t>(iceberg::TableScan::task_of(file).entry.file.records, 0, UINT32_MAX);
    }
    return duckdb::make_uniq<duckdb::NodeStatistics>(rows);
  }
  const std::uint64_t bytes_per_value = file_format(table_->layout().definition.serde).traits().bytes_per_value;
  return duckdb::make_uniq<duckdb::NodeStatistics>(bytes() / (bytes_per_value * table_->layout().columns.size()));
}

bool FilePlan::is_worth_threads() const { return bytes() > std::uint64_t{64} << 10; }

duckdb::InsertionOrderPreservingMap<std::string> FilePlan::describe() const {
  duckdb::InsertionOrderPreservingMap<std::string> details;
  details["Table"] = table_->layout().name;
  // EXPLAIN also describes the plan before it has its filters. That text is never shown, and would read every manifest.
  const auto* scan = iceberg::TableScan::of(*table_);
  if (scan != nullptr && scan->asked_for() == iceberg::Predicate::any_of({})) return details;
  details["Reads"] =
      fmt::format("{}files: {}, bytes: {}",
                  table_->layout().keys.empty() ? "" : fmt::format("partitions: {}, ", partitions().size()),
                  files().size(), bytes());
  return details;
}

duckdb::Value engine_value(const Value& value, const Type& type) {
  duckdb::Vector vector(logical_type(type), 1);
  writer_of(vector, type).set_value(0, value);
  return vector.GetValue(0);
}

const FilePlan* files_read_by(const duckdb::LogicalGet& get) {
  for (const FileFormat* format : file_formats()) {
    if (get.function.name == format->traits().scan) return &format->plan_in(*get.bind_data);
  }
  return nullptr;
}

}  // namespace dipper::engine::duck
