#pragma once

#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/execution/expression_executor.hpp>

#include "engine/duck/bridge.h"
#include "engine/functions/call.h"
#include "engine/functions/registry.h"

namespace dipper::engine::duck {

/// The bind data of a call to a kernel or an accumulator.
struct BoundKernel : duckdb::FunctionData {
  explicit BoundKernel(const std::string& spec_text)
      : text(spec_text), spec(KernelSpec::parse(spec_text)), target(overload_at(spec.key)) {}

  [[nodiscard]] duckdb::unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<BoundKernel>(*this); }
  [[nodiscard]] bool Equals(const FunctionData& other) const override { return text == other.Cast<BoundKernel>().text; }

  [[nodiscard]] std::vector<formats::ColumnReader> readers(duckdb::Vector* vectors, std::size_t rows) const {
    std::vector<formats::ColumnReader> columns;
    for (const Type& type : spec.arguments) columns.push_back(reader_of(vectors[columns.size()], type, rows));
    return columns;
  }

  /// Gives the function the types that the spec names.
  void specialise(duckdb::BaseScalarFunction& function) const {
    function.original_arguments = {duckdb::LogicalType::VARCHAR};
    function.varargs = duckdb::LogicalType::INVALID;
    function.arguments.clear();
    for (const Type& type : spec.arguments) function.arguments.push_back(logical_type(type));
    function.return_type = logical_type(spec.result);
    if (target.function.use == Function::Use::Volatile) function.stability = duckdb::FunctionStability::VOLATILE;
    if (!target.overload.can_fail) function.errors = duckdb::FunctionErrors::CANNOT_ERROR;
  }

  std::string text;
  KernelSpec spec;
  KeyedOverload target;
};

/// Makes a function take a KernelSpec's text as its first argument, and keep it as a `Bound`, which is a BoundKernel.
template <typename Bound, typename DuckFunction>
void add_binding(DuckFunction& function) {
  static constexpr auto kBind = [](DuckFunction& bound, const std::string& text) {
    auto data = duckdb::make_uniq<Bound>(text);
    data->specialise(bound);
    return duckdb::unique_ptr<duckdb::FunctionData>(std::move(data));
  };
  function.varargs = duckdb::LogicalType::ANY;
  function.null_handling = duckdb::FunctionNullHandling::SPECIAL_HANDLING;
  function.errors = duckdb::FunctionErrors::CAN_THROW_RUNTIME_ERROR;
  function.bind = [](duckdb::ClientContext& context, DuckFunction& bound,
                     duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& arguments) {
    const std::string text =
        duckdb::StringValue::Get(duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[0]));
    arguments.erase(arguments.begin());
    return guarded([&] { return kBind(bound, text); });
  };
  function.serialize = [](duckdb::Serializer& out, duckdb::optional_ptr<duckdb::FunctionData> data,
                          const DuckFunction& /*bound*/) {
    out.WriteProperty(100, "spec", data->Cast<BoundKernel>().text);
  };
  function.deserialize = [](duckdb::Deserializer& in, DuckFunction& bound) {
    return kBind(bound, in.ReadProperty<std::string>(100, "spec"));
  };
}

}  // namespace dipper::engine::duck
