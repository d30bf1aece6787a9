// Runs every accumulator through one aggregate.
#include "engine/duck/aggregate_bridge.h"

#include "engine/duck/accumulators.h"
#include "engine/duck/bound_kernel.h"

namespace dipper::engine::duck {
namespace {

using duckdb::AggregateInputData;
using duckdb::Vector;

struct BoundAccumulator final : BoundKernel {
  using BoundKernel::BoundKernel;
  [[nodiscard]] duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<BoundAccumulator>(*this);
  }

  /// Copies share it, since they work on the same states.
  std::shared_ptr<Accumulators> accumulators = std::make_shared<Accumulators>();
};

using State = Accumulators::Handle;

/// The state of each row of a call.
class States {
 public:
  States(Vector& vector, std::size_t rows) { vector.ToUnifiedFormat(rows, format_); }
  State& operator[](std::size_t row) const {
    return *duckdb::UnifiedVectorFormat::GetData<State*>(format_)[format_.sel->get_index(row)];
  }

 private:
  duckdb::UnifiedVectorFormat format_;
};

Accumulator& started(State& state, const AggregateInputData& input) {
  const auto& bound = input.bind_data->Cast<BoundAccumulator>();
  if (!state) state = bound.accumulators->add(bound.target.overload.accumulator());
  return *state;
}

/// Throws if an accumulator has failed, or may have missed rows.
void check_states(const AggregateInputData& input) {
  input.bind_data->Cast<BoundAccumulator>().accumulators->throw_failure();
}

/// Runs a step that changes `rows` states. DuckDB builds a window's tree in small steps, and its other threads would
/// wait for ever for one that threw, so the failure of a small step is put off.
template <typename Step>
void change_states(const AggregateInputData& input, idx_t rows, Step step) {
  constexpr idx_t kTreeFanout = 16;
  Accumulators& accumulators = *input.bind_data->Cast<BoundAccumulator>().accumulators;
  try {
    const memory::Account* account = memory::Account::current();
    if (account != nullptr && account->is_closed()) throw duckdb::InterruptException();
    if (!accumulators.has_failed()) guarded(step);
  } catch (...) {
    accumulators.fail(std::current_exception());
  }
  if (rows > kTreeFanout) check_states(input);
}

void update(Vector* arguments, AggregateInputData& input, idx_t argument_count, Vector& state_vector, idx_t rows) {
  const States states(state_vector, rows);
  std::vector<Vector> inputs(arguments, arguments + argument_count);
  const auto columns = input.bind_data->Cast<BoundAccumulator>().readers(inputs.data(), rows);
  change_states(input, rows, [&] {
    for (std::size_t begin = 0, end = 0; begin < rows; begin = end) {
      while (end < rows && &states[end] == &states[begin]) ++end;
      started(states[begin], input).add(columns, begin, end);
    }
  });
}

void combine(Vector& source_vector, Vector& target_vector, AggregateInputData& input, idx_t rows) {
  const States sources(source_vector, rows);
  const States targets(target_vector, rows);
  change_states(input, rows, [&] {
    for (std::size_t row = 0; row < rows; ++row) {
      if (!targets[row] && input.combine_type == duckdb::AggregateCombineType::ALLOW_DESTRUCTIVE) {
        targets[row] = std::exchange(sources[row], {});
      }
      if (sources[row]) started(targets[row], input).merge(*sources[row]);
    }
  });
}

void finalize(Vector& state_vector, AggregateInputData& input, Vector& result, idx_t rows, idx_t offset) {
  check_states(input);
  const States states(state_vector, rows);
  formats::ColumnWriter writer = writer_of(result, input.bind_data->Cast<BoundAccumulator>().spec.result);
  for (std::size_t row = 0; row < rows; ++row) {
    guarded([&] { started(states[row], input).finish(writer, offset + row); });
  }
}

duckdb::AggregateFunction aggregate_bridge() {
  duckdb::AggregateFunction function(
      kAggregateBridge, {duckdb::LogicalType::VARCHAR}, duckdb::LogicalType::ANY,
      [](const duckdb::AggregateFunction& /*function*/) -> idx_t { return sizeof(State); },
      [](const duckdb::AggregateFunction& /*function*/, auto* state) { new (state) State(); }, update, combine,
      finalize, duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  add_binding<BoundAccumulator>(function);
  function.destructor = [](Vector& state_vector, AggregateInputData& /*input*/, idx_t rows) {
    // After a failure a state may be uninitialised, and after the query its owner may be gone.
    if (!RunningJob::is_in_task() || std::uncaught_exceptions() > 0) return;
    const States states(state_vector, rows);
    for (std::size_t row = 0; row < rows; ++row) states[row].release();
  };
  return function;
}

}  // namespace

void register_aggregates(duckdb::ExtensionLoader& loader) { loader.RegisterFunction(aggregate_bridge()); }

}  // namespace dipper::engine::duck
