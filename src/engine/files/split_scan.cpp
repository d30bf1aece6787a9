#include "engine/files/split_scan.h"

#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/table_filter_state.hpp>
#include <duckdb/storage/table/column_segment.hpp>

#include <atomic>
#include <deque>
#include <map>

#include "engine/duck/bridge.h"
#include "engine/files/parquet/row_filters.h"

namespace dipper::engine::duck {
namespace {

using duckdb::ClientContext;
using duckdb::FunctionData;
using duckdb::unique_ptr;

constexpr duckdb::column_t kSplitRowNumber = duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER;

struct SplitScanInfo final : duckdb::TableFunctionInfo {
  explicit SplitScanInfo(const SplitScan& of) : scan(of) {}
  SplitScan scan;
};

struct BoundSplits final : duckdb::TableFunctionData {
  BoundSplits(FilePlan of, duckdb::TableFunctionInfo& info)
      : plan(std::move(of)), scan(info.Cast<SplitScanInfo>().scan) {}

  [[nodiscard]] unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<BoundSplits>(*this); }
  [[nodiscard]] bool SupportStatementCache() const override { return false; }

  FilePlan plan;
  SplitScan scan;
  /// By stored column. A column without an entry is read whole.
  std::map<std::size_t, std::vector<FieldPath>> parts;
};

struct SharedSplits final : duckdb::GlobalTableFunctionState {
  [[nodiscard]] idx_t MaxThreads() const override { return threads; }

  std::vector<lake::DataFile> files;
  std::optional<SplitRequest> request;
  std::unique_ptr<SplitSource> source;
  std::atomic<std::size_t> next = 0;
  idx_t threads = 1;
};

struct ThreadSplits final : duckdb::LocalTableFunctionState {
  struct Filter {
    idx_t column = 0;
    unique_ptr<duckdb::TableFilter> test;
    unique_ptr<duckdb::TableFilterState> state;
  };

  duckdb::vector<duckdb::column_t> columns;
  std::vector<Filter> filters;
  std::size_t split = 0;
  std::unique_ptr<SplitReader> reader;
  std::vector<duckdb::Value> constants;
};

unique_ptr<duckdb::GlobalTableFunctionState> start_splits(ClientContext& client,
                                                          duckdb::TableFunctionInitInput& input) {
  const auto& bound = input.bind_data->Cast<BoundSplits>();
  FilePlan narrowed = bound.plan;
  // A join's keys are known only once its other side has run.
  if (input.filters) narrowed.narrow(client, input.column_ids, *input.filters);
  auto state = duckdb::make_uniq<SharedSplits>();
  state->files = narrowed.files();

  const std::size_t stored = bound.plan.table().layout().columns.size();
  SplitRequest& request = state->request.emplace(
      SplitRequest{client, bound.plan, state->files, RunningJob::of(client).job.context->cancellation()});
  request.columns.resize(stored);
  request.filters.resize(stored);
  for (idx_t index = 0; index < input.column_ids.size(); ++index) {
    const duckdb::column_t column = input.column_ids[index];
    if (column >= stored) continue;
    request.columns[column] = bound.parts.contains(column) ? bound.parts.at(column) : std::vector<FieldPath>(1);
    if (input.filters && input.filters->filters.contains(index)) {
      request.filters[column] = input.filters->filters.at(index).get();
    }
  }
  state->source = guarded([&] { return bound.scan.start(request); });
  if (narrowed.is_worth_threads()) state->threads = state->source->size();
  return state;
}

unique_ptr<duckdb::LocalTableFunctionState> start_split_thread(duckdb::ExecutionContext& execution,
                                                               duckdb::TableFunctionInitInput& input,
                                                               duckdb::GlobalTableFunctionState* /*shared*/) {
  auto state = duckdb::make_uniq<ThreadSplits>();
  state->columns = input.column_ids;
  if (!input.filters) return state;
  for (const auto& [column, filter] : input.filters->filters) {
    ThreadSplits::Filter& own = state->filters.emplace_back();
    own.column = column;
    own.test = for_rows(*filter, duckdb::LogicalType::ANY, Filtered::Values);
    own.state = duckdb::TableFilterState::Initialize(execution.client, *own.test);
  }
  return state;
}

/// Fills the chunk from the thread's split, and leaves it empty at the split's end.
void read_split(const lake::Layout& layout, ThreadSplits& state, duckdb::DataChunk& output) {
  const std::size_t stored = layout.columns.size();
  std::vector<duckdb::Vector*> targets(stored);
  for (std::size_t index = 0; index < state.columns.size(); ++index) {
    if (state.columns[index] < stored) targets[state.columns[index]] = &output.data[index];
  }
  output.SetCardinality(state.reader->fill(targets));
  for (std::size_t index = 0; output.size() > 0 && index < state.columns.size(); ++index) {
    const duckdb::column_t column = state.columns[index];
    if (column == kSplitRowNumber) {
      output.data[index].Sequence(state.reader->first_row(), 1, output.size());
    } else if (column >= stored && !duckdb::IsVirtualColumn(column)) {
      output.data[index].Reference(state.constants[column - stored]);
    }
  }
}

void apply_filters(ThreadSplits& state, duckdb::DataChunk& rows) {
  duckdb::SelectionVector passing;
  idx_t count = rows.size();
  for (const ThreadSplits::Filter& filter : state.filters) {
    if (count == 0) break;
    duckdb::UnifiedVectorFormat values;
    rows.data[filter.column].ToUnifiedFormat(rows.size(), values);
    duckdb::ColumnSegment::FilterSelection(passing, rows.data[filter.column], values, *filter.test, *filter.state,
                                           rows.size(), count);
  }
  if (count < rows.size()) count == 0 ? rows.SetCardinality(0) : rows.Slice(passing, count);
}

void fill_splits(duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  const FilePlan& plan = input.bind_data->Cast<BoundSplits>().plan;
  auto& shared = input.global_state->Cast<SharedSplits>();
  auto& state = input.local_state->Cast<ThreadSplits>();
  while (true) {
    if (!state.reader) {
      const std::size_t split = shared.next++;
      if (split >= shared.source->size()) return;
      state.split = split;
      state.reader = shared.source->open(split);
      state.constants = plan.constants(state.reader->file());
    }
    read_split(plan.table().layout(), state, output);
    if (output.size() == 0) state.reader.reset();
    apply_filters(state, output);
    if (output.size() > 0) return;
    output.Reset();
    shared.request->cancellation.check();
  }
}

void add_split_serialising(duckdb::TableFunction& function) {
  function.serialize = [](duckdb::Serializer& out, duckdb::optional_ptr<FunctionData> data,
                          const duckdb::TableFunction& /*function*/) {
    const auto& bound = data->Cast<BoundSplits>();
    out.WriteObject(100, "plan", [&](duckdb::Serializer& inner) { bound.plan.serialize(inner); });
    duckdb::vector<std::pair<idx_t, duckdb::vector<idx_t>>> parts;
    for (const auto& [column, paths] : bound.parts) {
      for (const FieldPath& path : paths) parts.emplace_back(column, duckdb::vector<idx_t>(path.begin(), path.end()));
    }
    out.WriteProperty(101, "parts", parts);
  };
  function.deserialize = [](duckdb::Deserializer& in, duckdb::TableFunction& own) -> unique_ptr<FunctionData> {
    unique_ptr<BoundSplits> bound;
    in.ReadObject(100, "plan", [&](duckdb::Deserializer& inner) {
      bound = duckdb::make_uniq<BoundSplits>(FilePlan::deserialize(inner), *own.function_info);
    });
    using Parts = duckdb::vector<std::pair<idx_t, duckdb::vector<idx_t>>>;
    for (const auto& [column, path] : in.ReadProperty<Parts>(101, "parts")) {
      bound->parts[column].emplace_back(path.begin(), path.end());
    }
    return bound;
  };
}

void use_split_statistics(duckdb::TableFunction& function) {
  function.filter_pushdown = true;
  function.get_virtual_columns = [](ClientContext& client, duckdb::optional_ptr<FunctionData> data) {
    duckdb::virtual_column_map_t columns = empty_column(client, data);
    columns.emplace(kSplitRowNumber, duckdb::TableColumn("file_row_number", duckdb::LogicalType::BIGINT));
    return columns;
  };
  function.get_partition_data = [](ClientContext& /*client*/, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<ThreadSplits>().split);
  };
}

}  // namespace

std::size_t RowSplitReader::fill(std::span<duckdb::Vector* const> targets) {
  std::deque<formats::ColumnWriter> writers;
  std::vector<formats::ColumnWriter*> columns;
  for (duckdb::Vector* target : targets) {
    const Type& type = layout_.columns[columns.size()].type;
    columns.push_back(target != nullptr ? &writers.emplace_back(writer_of(*target, type)) : nullptr);
  }
  return write_rows(columns);
}

const FilePlan& split_scan_plan(const FunctionData& data) { return data.Cast<BoundSplits>().plan; }

void read_only_parts(duckdb::LogicalGet& get, std::size_t column, std::vector<FieldPath> parts) {
  if (auto* bound = dynamic_cast<BoundSplits*>(get.bind_data.get())) bound->parts[column] = std::move(parts);
}

void register_split_scan(duckdb::ExtensionLoader& loader, const SplitScan& scan) {
  duckdb::TableFunction function(scan.name, {duckdb::LogicalType::BIGINT}, nullptr, nullptr, start_splits,
                                 start_split_thread);
  function.function_info = duckdb::make_shared_ptr<SplitScanInfo>(scan);
  function.bind = [](ClientContext& client, duckdb::TableFunctionBindInput& input,
                     duckdb::vector<duckdb::LogicalType>& types,
                     duckdb::vector<std::string>& names) -> unique_ptr<FunctionData> {
    auto bound =
        duckdb::make_uniq<BoundSplits>(FilePlan(client, input.inputs[0].GetValue<std::uint64_t>()), *input.info);
    bound->plan.declare(types, names);
    return bound;
  };
  function.function = [](ClientContext& /*client*/, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
    guarded([&] { fill_splits(input, output); });
  };
  function.projection_pushdown = true;
  function.get_virtual_columns = empty_column;
  function.pushdown_complex_filter = [](ClientContext& client, duckdb::LogicalGet& get, FunctionData* data,
                                        duckdb::vector<unique_ptr<duckdb::Expression>>& filters) {
    data->Cast<BoundSplits>().plan.narrow(client, get, filters);
  };
  function.to_string = [](duckdb::TableFunctionToStringInput& input) {
    return split_scan_plan(*input.bind_data).describe();
  };
  function.cardinality = [](ClientContext& /*client*/, const FunctionData* data) {
    return split_scan_plan(*data).estimate();
  };
  add_split_serialising(function);
  if (scan.has_statistics) use_split_statistics(function);
  loader.RegisterFunction(std::move(function));
}

}  // namespace dipper::engine::duck
