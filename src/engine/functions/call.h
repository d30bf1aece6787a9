#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/functions/function.h"

namespace dipper::engine {

/// The names under which DuckDB knows every kernel and every accumulator. The first argument is a KernelSpec's text.
inline constexpr const char* kScalarBridge = "hive_scalar";
inline constexpr const char* kAggregateBridge = "hive_aggregate";

/// Says which kernel or accumulator to run on which Hive types. Its text form is a call's only bind data.
struct KernelSpec {
  /// The overload's key, in the form that `overload_at` takes.
  std::string key;
  Type result;
  std::vector<Type> arguments;

  [[nodiscard]] std::string text() const;
  static KernelSpec parse(std::string_view text);
};

/// Translates a call to a built-in function. Throws WrongType or InvalidArgument.
Typed call(std::string_view name, std::vector<Typed> arguments, const Dialect& dialect,
           const AggregateSink& aggregate = {});

/// Calls a kernel on arguments that already have the right types. A call on constants is evaluated at once.
Typed call_kernel(std::string_view key, const std::vector<Typed>& arguments, Type result);
AggregateCall call_accumulator(std::string_view key, std::vector<Typed> arguments, Type result);

}  // namespace dipper::engine
