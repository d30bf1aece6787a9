#include "engine/duck/sliding_windows.h"

#include <duckdb/common/types/column/column_data_collection.hpp>
#include <duckdb/execution/operator/aggregate/physical_streaming_window.hpp>
#include <duckdb/function/window/window_constant_aggregator.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>

#include <optional>

#include "engine/aggregates/collections.h"
#include "engine/aggregates/totals.h"
#include "engine/duck/aggregate_bridge.h"

namespace dipper::engine::duck {
namespace {

struct BoundWindowing final : duckdb::FunctionData {
  BoundWindowing(KernelSpec of, Windowing by) : spec(std::move(of)), windowing(std::move(by)) {}

  [[nodiscard]] duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<BoundWindowing>(*this);
  }
  [[nodiscard]] bool Equals(const FunctionData& other) const override {
    return spec.text() == other.Cast<BoundWindowing>().spec.text();
  }

  KernelSpec spec;
  Windowing windowing;
};

class CollectionCursor final : public WindowCursor {
 public:
  /// What the cursors of one partition read. All but the columns belongs to DuckDB's state of the window.
  struct Source {
    const duckdb::ColumnDataCollection& rows;
    duckdb::vector<duckdb::column_t> columns;
    const duckdb::ValidityMask& filter;
    std::vector<Type> types;
  };

  explicit CollectionCursor(Source source) : source_(std::move(source)) {
    source_.rows.InitializeScan(scan_, source_.columns);
    source_.rows.InitializeScanChunk(scan_, chunk_);
  }

 private:
  Batch load(std::size_t row) override {
    source_.rows.Seek(row, scan_, chunk_);
    if (!source_.filter.AllValid()) hide_dropped_rows();
    readers_.clear();
    for (const Type& type : source_.types) {
      readers_.push_back(reader_of(chunk_.data[readers_.size()], type, chunk_.size()));
    }
    return {readers_, scan_.current_row_index, chunk_.size()};
  }

  /// The vector's own mask may lie in the collection.
  void hide_dropped_rows() {
    duckdb::ValidityMask kept(chunk_.size());
    for (idx_t row = 0; row < chunk_.size(); ++row) {
      if (duckdb::FlatVector::IsNull(chunk_.data[0], row) ||
          !source_.filter.RowIsValid(scan_.current_row_index + row)) {
        kept.SetInvalid(row);
      }
    }
    duckdb::FlatVector::SetValidity(chunk_.data[0], kept);
  }

  Source source_;
  duckdb::ColumnDataScanState scan_;
  duckdb::DataChunk chunk_;
  std::vector<formats::ColumnReader> readers_;
};

/// DuckDB makes one state for all threads, and one for each.
struct WindowState {
  static WindowState& at(void* state) { return *static_cast<WindowState*>(state); }

  FramesFactory shared;
  std::unique_ptr<Frames> own;
  std::optional<formats::ColumnWriter> writer;
};

void prepare_window(duckdb::AggregateInputData& input, const duckdb::WindowPartitionInput& partition,
                    duckdb::data_ptr_t state) {
  const auto& bound = input.bind_data->Cast<BoundWindowing>();
  const CollectionCursor::Source source{*partition.inputs, partition.column_ids, partition.filter_mask,
                                        bound.spec.arguments};
  const WindowRows rows{partition.count, [=] { return std::make_unique<CollectionCursor>(source); }};
  BorrowedArena arena(input.allocator);
  run_stoppably([&] { WindowState::at(state).shared = bound.windowing(rows, arena); });
}

void finish_frame(duckdb::AggregateInputData& input, const duckdb::WindowPartitionInput& /*partition*/,
                  duckdb::const_data_ptr_t shared_state, duckdb::data_ptr_t state, const duckdb::SubFrames& frames,
                  duckdb::Vector& result, idx_t row) {
  auto& [shared, own, writer] = WindowState::at(state);
  if (row == 0) {
    if (!own) own = reinterpret_cast<const WindowState*>(shared_state)->shared();
    writer = writer_of(result, input.bind_data->Cast<BoundWindowing>().spec.result);
  }
  const duckdb::FrameBounds frame = frames.front();
  guarded([&] { own->finish(frame.start, std::max(frame.start, frame.end), writer.value(), row); });
}

duckdb::AggregateFunction window_function(const duckdb::AggregateFunction& aggregate) {
  // DuckDB's constructor for window functions reads its name before it is made.
  duckdb::AggregateFunction function(
      aggregate.name, aggregate.arguments, aggregate.return_type,
      [](const duckdb::AggregateFunction& /*function*/) -> idx_t { return sizeof(WindowState); },
      [](const duckdb::AggregateFunction& /*function*/, auto* state) { new (state) WindowState(); }, nullptr, nullptr,
      nullptr, duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  function.window_init = prepare_window;
  function.window = finish_frame;
  function.destructor = [](duckdb::Vector& state, duckdb::AggregateInputData& /*input*/, idx_t /*rows*/) {
    std::destroy_at(*duckdb::ConstantVector::GetData<WindowState*>(state));
  };
  return function;
}

/// A type that is stored and ordered in the same way.
std::optional<Type> stored_alike(const duckdb::LogicalType& type) {
  switch (type.InternalType()) {
    case duckdb::PhysicalType::BOOL:
    case duckdb::PhysicalType::INT8:
      return Kind::TinyInt;
    case duckdb::PhysicalType::INT16:
      return Kind::SmallInt;
    case duckdb::PhysicalType::INT32:
      return Kind::Int;
    case duckdb::PhysicalType::INT64:
      return Kind::BigInt;
    case duckdb::PhysicalType::INT128:
      return Type::decimal(kMaxPrecision, 0);
    case duckdb::PhysicalType::FLOAT:
      return Kind::Float;
    case duckdb::PhysicalType::DOUBLE:
      return Kind::Double;
    case duckdb::PhysicalType::VARCHAR:
      return Kind::Binary;
    default:
      return std::nullopt;
  }
}

/// Its windowing is empty if DuckDB's own way has to serve.
BoundWindowing windowing_of(const duckdb::BoundWindowExpression& call) {
  const duckdb::AggregateFunction& function = *call.aggregate;
  const bool is_distinct =
      call.distinct && function.GetDistinctDependent() == duckdb::AggregateDistinctDependent::DISTINCT_DEPENDENT;
  if (function.name == kAggregateBridge) {
    const auto& bound = call.bind_info->Cast<BoundAccumulator>();
    return {bound.spec, is_distinct ? Windowing() : bound.accumulator->windowing()};
  }
  const std::optional<Type> type =
      call.children.size() == 1 ? stored_alike(call.children[0]->return_type) : std::nullopt;
  const std::optional<Type> result = stored_alike(call.return_type);
  if (!type || !result || (is_distinct && function.name != "count")) return {{}, {}};
  return {{function.name + (is_distinct ? "_distinct" : ""), *result, {*type}},
          is_distinct ? distinct_counts(*type) : window_total(function.name, *type)};
}

void slide_window(duckdb::ClientContext& client, duckdb::unique_ptr<duckdb::Expression>& expression) {
  auto& call = expression->Cast<duckdb::BoundWindowExpression>();
  if (!call.aggregate || !call.aggregate->CanAggregate() || !call.arg_orders.empty() ||
      call.exclude_clause != duckdb::WindowExcludeMode::NO_OTHER ||
      duckdb::WindowConstantAggregator::CanAggregate(call)) {
    return;
  }
  // A running total of unsorted rows streams. An accumulator could take linear time to finish each row.
  if (call.aggregate->name != kAggregateBridge &&
      duckdb::PhysicalStreamingWindow::IsStreamingFunction(client, expression)) {
    return;
  }
  BoundWindowing bound = windowing_of(call);
  if (!bound.windowing) return;
  *call.aggregate = window_function(*call.aggregate);
  call.bind_info = duckdb::make_uniq<BoundWindowing>(std::move(bound));
  call.distinct = false;
}

}  // namespace

void slide_windows(duckdb::ClientContext& client, duckdb::LogicalOperator& plan) {
  if (plan.type == duckdb::LogicalOperatorType::LOGICAL_WINDOW) {
    for (auto& expression : plan.expressions) slide_window(client, expression);
  }
  for (const auto& child : plan.children) slide_windows(client, *child);
}

}  // namespace dipper::engine::duck
