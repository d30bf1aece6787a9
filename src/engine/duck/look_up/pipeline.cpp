#include "engine/duck/look_up/pipeline.h"

#include <duckdb/common/types/column/column_data_collection.hpp>
#include <duckdb/execution/execution_context.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/parallel/thread_context.hpp>

#include <algorithm>
#include <list>

#include "engine/duck/topic_scan.h"

namespace dipper::engine::duck {
namespace {

using duckdb::DataChunk;

/// One run of a step.
class RunningStep {
 public:
  RunningStep(duckdb::ClientContext& client, const LookUpPlan::Step& step, std::span<const Literal> literals)
      : step_(step), executor_(client) {
    duckdb::vector<duckdb::LogicalType> types;
    duckdb::vector<bool> is_computed;
    for (const auto& expression : step.expressions) {
      executor_.AddExpression(expression->HasParameter()
                                  ? *filled_.emplace_back(with_literals(client, *expression, literals))
                                  : *expression);
      types.push_back(expression->return_type);
      is_computed.push_back(expression->GetExpressionClass() != duckdb::ExpressionClass::BOUND_REF);
    }
    if (step.kind == Kind::Projection) output_.Initialize(client, types, is_computed);
  }

  /// May change the input. The rows are valid until the next call.
  DataChunk& apply(DataChunk& input) {
    const std::uint64_t before = std::exchange(seen_, seen_ + input.size());
    if (step_.kind == Kind::Projection) {
      output_.Reset();
      executor_.Execute(input, output_);
      return output_;
    }
    duckdb::SelectionVector kept(input.size());
    idx_t count = 0;
    if (step_.kind == Kind::Filter) {
      count = executor_.SelectExpression(input, kept);
    } else {
      for (idx_t row = std::max(before, step_.first); row < std::min(seen_, step_.end); ++row) {
        kept.set_index(count++, row - before);
      }
    }
    if (count < input.size()) input.Slice(kept, count);
    return input;
  }

  [[nodiscard]] bool has_enough() const { return step_.kind == Kind::Limit && seen_ >= step_.end; }

 private:
  using Kind = LookUpPlan::Step::Kind;

  const LookUpPlan::Step& step_;
  LookUpPlan::Expressions filled_;
  duckdb::ExpressionExecutor executor_;
  DataChunk output_;
  std::uint64_t seen_ = 0;
};

class GatheredRows final : public RowStream {
 public:
  explicit GatheredRows(std::vector<Field> columns)
      : columns_(std::move(columns)), rows_(duckdb::Allocator::DefaultAllocator(), logical_types(columns_)) {}

  /// False if too much is held already.
  bool add(DataChunk& rows) {
    constexpr idx_t kMostBytes = idx_t{8} << 20;
    if (rows_.SizeInBytes() > kMostBytes) return false;
    rows_.Append(rows);
    return true;
  }

  std::optional<formats::RowsView> next() override {
    if (next_chunk_ == rows_.ChunkCount()) return std::nullopt;
    if (next_chunk_ == 0) rows_.InitializeScanChunk(chunk_);
    chunk_.Reset();
    rows_.FetchChunk(next_chunk_++, chunk_);
    readers_.clear();
    for (const Field& column : columns_) {
      readers_.push_back(reader_of(chunk_.data[readers_.size()], column.type, chunk_.size()));
    }
    return formats::RowsView{readers_, chunk_.size()};
  }

 private:
  std::vector<Field> columns_;
  duckdb::ColumnDataCollection rows_;
  idx_t next_chunk_ = 0;
  DataChunk chunk_;
  std::vector<formats::ColumnReader> readers_;
};

}  // namespace

std::unique_ptr<RowStream> run_pipeline(duckdb::ClientContext& client, const LookUpPlan& plan, scan::Plan reading,
                                        std::span<const Literal> literals,
                                        const std::function<bool()>& is_worth_waiting) {
  const duckdb::TableFunction& function = plan.get->function;
  const BoundTopic topic(std::move(reading));
  duckdb::ThreadContext thread(client);
  duckdb::ExecutionContext execution(client, thread, nullptr);
  duckdb::TableFunctionInitInput start(&topic, plan.get->GetColumnIds(), {}, nullptr);
  const auto shared = function.init_global(client, start);
  const auto local = function.init_local(execution, start, shared.get());

  std::list<RunningStep> steps;
  for (const LookUpPlan::Step& step : plan.steps) steps.emplace_back(client, step, literals);
  auto result = std::make_unique<GatheredRows>(RunningJob::of(client).job.query.columns);
  DataChunk scanned;
  scanned.Initialize(client, plan.get->types);
  for (; std::ranges::none_of(steps, &RunningStep::has_enough); scanned.Reset()) {
    duckdb::TableFunctionInput input(&topic, local.get(), shared.get());
    function.function(client, input, scanned);
    if (input.async_result.HasTasks()) {
      if (!is_worth_waiting()) return nullptr;
      input.async_result.ExecuteTasksSynchronously();
      continue;
    }
    if (scanned.size() == 0) break;
    DataChunk* rows = &scanned;
    for (auto step = steps.begin(); step != steps.end() && rows->size() > 0; ++step) rows = &step->apply(*rows);
    if (rows->size() > 0 && !result->add(*rows)) return nullptr;
  }
  return result;
}

}  // namespace dipper::engine::duck
