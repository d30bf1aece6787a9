// Runs every kernel through one scalar function.
#include "engine/duck/functions.h"

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "common/finally.h"
#include "engine/duck/aggregate_bridge.h"
#include "engine/duck/bound_kernel.h"
#include "engine/duck/bridge.h"
#include "engine/functions/call.h"
#include "engine/functions/registry.h"

namespace dipper::engine::duck {
namespace {

using duckdb::FunctionData;
using duckdb::Vector;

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
  add_binding<BoundKernel>(function);
  function.init_local_state = [](duckdb::ExpressionState& /*state*/, const duckdb::BoundFunctionExpression& /*call*/,
                                 FunctionData* data) -> duckdb::unique_ptr<duckdb::FunctionLocalState> {
    return duckdb::make_uniq<ThreadKernel>(data->Cast<BoundKernel>().target.overload.kernel);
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
  register_aggregates(loader);
}

}  // namespace dipper::engine::duck
