// Runs every kernel through one scalar function, and every accumulator through one aggregate.
#include "engine/duck/functions.h"

#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "common/finally.h"
#include "engine/duck/accumulators.h"
#include "engine/duck/bridge.h"
#include "engine/functions/call.h"
#include "engine/functions/registry.h"

namespace dipper::engine::duck {
namespace {

using duckdb::AggregateInputData;
using duckdb::FunctionData;
using duckdb::Vector;

struct BoundKernel final : FunctionData {
  explicit BoundKernel(const std::string& spec_text)
      : text(spec_text),
        spec(KernelSpec::parse(spec_text)),
        target(overload_at(spec.key)),
        accumulators(target.overload.accumulator ? std::make_shared<Accumulators>() : nullptr) {}

  [[nodiscard]] duckdb::unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<BoundKernel>(*this); }
  [[nodiscard]] bool Equals(const FunctionData& other) const override { return text == other.Cast<BoundKernel>().text; }

  [[nodiscard]] std::vector<formats::ColumnReader> readers(Vector* vectors, std::size_t rows) const {
    std::vector<formats::ColumnReader> columns;
    for (const Type& type : spec.arguments) columns.push_back(reader_of(vectors[columns.size()], type, rows));
    return columns;
  }

  std::string text;
  KernelSpec spec;
  KeyedOverload target;
  /// Null for a scalar function. Copies share it, since they work on the same states.
  std::shared_ptr<Accumulators> accumulators;
};

/// Gives the function the types that the spec names.
duckdb::unique_ptr<FunctionData> specialise(duckdb::BaseScalarFunction& function, const std::string& spec_text) {
  auto bound = duckdb::make_uniq<BoundKernel>(spec_text);
  function.original_arguments = {duckdb::LogicalType::VARCHAR};
  function.varargs = duckdb::LogicalType::INVALID;
  function.arguments.clear();
  for (const Type& type : bound->spec.arguments) function.arguments.push_back(logical_type(type));
  function.return_type = logical_type(bound->spec.result);
  if (bound->target.function.use == Function::Use::Volatile) function.stability = duckdb::FunctionStability::VOLATILE;
  return bound;
}

template <typename DuckFunction>
void add_binding(DuckFunction& function) {
  function.varargs = duckdb::LogicalType::ANY;
  function.null_handling = duckdb::FunctionNullHandling::SPECIAL_HANDLING;
  function.errors = duckdb::FunctionErrors::CAN_THROW_RUNTIME_ERROR;
  function.bind = [](duckdb::ClientContext& context, DuckFunction& bound,
                     duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& arguments) {
    const std::string text =
        duckdb::StringValue::Get(duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[0]));
    arguments.erase(arguments.begin());
    return guarded([&] { return specialise(bound, text); });
  };
  function.serialize = [](duckdb::Serializer& out, duckdb::optional_ptr<FunctionData> data,
                          const DuckFunction& /*bound*/) {
    out.WriteProperty(100, "spec", data->Cast<BoundKernel>().text);
  };
  function.deserialize = [](duckdb::Deserializer& in, DuckFunction& bound) {
    return specialise(bound, in.ReadProperty<std::string>(100, "spec"));
  };
}

struct ThreadKernel final : duckdb::FunctionLocalState {
  explicit ThreadKernel(Kernel copy) : kernel(std::move(copy)) {}
  Kernel kernel;
};

void run_kernel(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, Vector& result) {
  const auto& bound = state.expr.Cast<duckdb::BoundFunctionExpression>().bind_info->Cast<BoundKernel>();
  const bool constant = bound.target.function.use != Function::Use::Volatile && arguments.AllConstant();
  const std::size_t rows = constant ? 1 : arguments.size();
  // Flattening changes a vector in place, and the chunk's own are kept for the next call.
  std::vector<Vector> inputs(arguments.data.begin(), arguments.data.end());
  formats::ColumnWriter writer = writer_of(result, bound.spec.result);
  // One call can take any amount of memory. A user's library may not survive a failure.
  const bool before = memory::let_new_fail(!bound.spec.key.starts_with("$native"));
  const Finally restore([&] { memory::let_new_fail(before); });
  guarded([&] {
    duckdb::ExecuteFunctionState::GetFunctionState(state)->Cast<ThreadKernel>().kernel(
        bound.readers(inputs.data(), rows), writer, rows);
  });
  if (constant) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
}

duckdb::ScalarFunction scalar_bridge() {
  duckdb::ScalarFunction function(kScalarBridge, {duckdb::LogicalType::VARCHAR}, duckdb::LogicalType::ANY, run_kernel);
  add_binding(function);
  function.init_local_state = [](duckdb::ExpressionState& /*state*/, const duckdb::BoundFunctionExpression& /*call*/,
                                 FunctionData* data) -> duckdb::unique_ptr<duckdb::FunctionLocalState> {
    return duckdb::make_uniq<ThreadKernel>(data->Cast<BoundKernel>().target.overload.kernel);
  };
  return function;
}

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
  const auto& bound = input.bind_data->Cast<BoundKernel>();
  if (!state) state = bound.accumulators->add(bound.target.overload.accumulator());
  return *state;
}

/// Throws if an accumulator has failed, or may have missed rows.
void check_states(const AggregateInputData& input) {
  input.bind_data->Cast<BoundKernel>().accumulators->throw_failure();
}

/// Runs a step that changes `rows` states. DuckDB builds a window's tree in small steps, and its other threads would
/// wait for ever for one that threw, so the failure of a small step is put off.
template <typename Step>
void change_states(const AggregateInputData& input, idx_t rows, Step step) {
  constexpr idx_t kTreeFanout = 16;
  Accumulators& accumulators = *input.bind_data->Cast<BoundKernel>().accumulators;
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
  const auto columns = input.bind_data->Cast<BoundKernel>().readers(inputs.data(), rows);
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
  formats::ColumnWriter writer = writer_of(result, input.bind_data->Cast<BoundKernel>().spec.result);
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
  add_binding(function);
  function.destructor = [](Vector& state_vector, AggregateInputData& /*input*/, idx_t rows) {
    // After a failure a state may be uninitialised, and after the query its owner may be gone.
    if (!RunningJob::is_in_task() || std::uncaught_exceptions() > 0) return;
    const States states(state_vector, rows);
    for (std::size_t row = 0; row < rows; ++row) states[row].release();
  };
  return function;
}

}  // namespace

std::string_view function_name(const duckdb::Expression& expression) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) return {};
  const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
  if (call.function.name != kScalarBridge) return call.function.name;
  const std::string_view names = call.bind_info->Cast<BoundKernel>().target.function.names;
  return names.substr(0, names.find(' '));
}

const KernelSpec* kernel_of(const duckdb::Expression& expression) {
  if (function_name(expression).empty()) return nullptr;
  const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
  return call.function.name == kScalarBridge ? &call.bind_info->Cast<BoundKernel>().spec : nullptr;
}

bool is_bytes_as_text(const duckdb::Expression& expression) {
  const KernelSpec* cast = function_name(expression) == "$cast" ? kernel_of(expression) : nullptr;
  return cast != nullptr && cast->arguments[0].kind == Kind::Binary && cast->result.kind == Kind::String;
}

void register_functions(duckdb::ExtensionLoader& loader) {
  loader.RegisterFunction(scalar_bridge());
  loader.RegisterFunction(aggregate_bridge());
}

}  // namespace dipper::engine::duck
