// Runs every kernel through one scalar function.
#include "engine/duck/functions.h"

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/storage/statistics/base_statistics.hpp>

#include "engine/duck/aggregate_bridge.h"
#include "engine/duck/bound_kernel.h"
#include "engine/duck/bridge.h"
#include "engine/duck/kernel_runner.h"
#include "engine/functions/call.h"
#include "engine/functions/registry.h"

namespace dipper::engine::duck {
namespace {

void run_kernel(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
  duckdb::ExecuteFunctionState::GetFunctionState(state)->Cast<KernelRunner>().run(arguments, result);
}

duckdb::unique_ptr<duckdb::BaseStatistics> result_statistics(duckdb::ClientContext& /*client*/,
                                                             duckdb::FunctionStatisticsInput& input) {
  const auto& range = input.bind_data->Cast<BoundKernel>().target.overload.range;
  if (!range) return nullptr;
  const duckdb::LogicalType& type = input.expr.return_type;
  duckdb::BaseStatistics statistics = duckdb::NumericStats::CreateUnknown(type);
  duckdb::NumericStats::SetMin(statistics, duckdb::Value::Numeric(type, range->first));
  duckdb::NumericStats::SetMax(statistics, duckdb::Value::Numeric(type, range->second));
  statistics.Set(duckdb::StatsInfo::CAN_HAVE_NULL_AND_VALID_VALUES);
  return statistics.ToUnique();
}

duckdb::ScalarFunction scalar_bridge() {
  duckdb::ScalarFunction function(kScalarBridge, {duckdb::LogicalType::VARCHAR}, duckdb::LogicalType::ANY, run_kernel);
  add_binding<BoundKernel>(function);
  function.statistics = result_statistics;
  function.init_local_state = [](duckdb::ExpressionState& /*state*/, const duckdb::BoundFunctionExpression& call,
                                 duckdb::FunctionData* /*data*/) -> duckdb::unique_ptr<duckdb::FunctionLocalState> {
    return duckdb::make_uniq<KernelRunner>(call);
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

duckdb::unique_ptr<duckdb::Expression> kernel_call(const KernelSpec& spec, Expressions arguments) {
  duckdb::ScalarFunction function = scalar_bridge();
  auto bound = duckdb::make_uniq<BoundKernel>(spec.text());
  bound->specialise(function);
  return duckdb::make_uniq<duckdb::BoundFunctionExpression>(function.return_type, function, std::move(arguments),
                                                            std::move(bound));
}

void register_functions(duckdb::ExtensionLoader& loader) {
  loader.RegisterFunction(scalar_bridge());
  register_aggregates(loader);
}

}  // namespace dipper::engine::duck
