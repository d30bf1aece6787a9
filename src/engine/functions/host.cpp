#include "engine/functions/host.h"

#include <duckdb/common/arrow/arrow.hpp>
#include <fmt/format.h>

#include <map>
#include <mutex>

#include "common/strings/text.h"
#include "engine/arrow.h"
#include "engine/functions/call.h"
#include "engine/functions/conversion.h"
#include "engine/functions/families.h"

namespace dipper::engine {

struct HostFunction::Definition {
  std::string name;
  std::vector<Field> parameters;
  Type result;
  Body body;
  /// A plan names it by this, as its kernel's first argument.
  std::int64_t id = 0;
};

namespace {

struct HostRegistry {
  static HostRegistry& get() {
    static HostRegistry registry;
    return registry;
  }

  std::mutex mutex;
  std::int64_t last_id = 0;
  std::map<std::int64_t, std::weak_ptr<const HostFunction::Definition>> functions;
};

void run_host_function(Arguments arguments, formats::ColumnWriter& result, std::size_t rows) {
  HostRegistry& registry = HostRegistry::get();
  std::unique_lock lock(registry.mutex);
  const std::shared_ptr<const HostFunction::Definition> function(registry.functions.at(arguments[0].integer(0)));
  lock.unlock();

  const std::unique_ptr<ArrowBatch> batch = ArrowBatch::of(function->parameters);
  batch->add(arguments.subspan(1), 0, rows);
  ArrowArray given{};
  ArrowArray returned{};
  batch->finish(given);
  try {
    function->body(given, returned);
    import_column(returned, result, rows);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("the function {} failed: {}", function->name, error.what()));
  }
}

}  // namespace

HostFunction::HostFunction(std::string name, std::vector<Field> parameters, Type result, Body body) {
  for (const Kind kind : {Kind::Void, Kind::Char, Kind::Varchar, Kind::Union}) {
    if (!result.contains(kind)) continue;
    throw Error(ErrorCode::Unsupported, fmt::format("the function {} cannot give {}", name, result.name()),
                Hint{"let it give STRING or STRUCT, and CAST that"});
  }
  HostRegistry& registry = HostRegistry::get();
  const std::scoped_lock lock(registry.mutex);
  std::erase_if(registry.functions, [](const auto& entry) { return entry.second.expired(); });
  definition_ = std::make_shared<Definition>(std::move(name), std::move(parameters), std::move(result), std::move(body),
                                             ++registry.last_id);
  registry.functions.emplace(definition_->id, definition_);
}

std::string HostFunction::describe() const {
  std::vector<std::string> types;
  for (const Field& parameter : definition_->parameters) types.push_back(parameter.type.name());
  return fmt::format("{}({}) -> {}", definition_->name, join(types, ", "), definition_->result.name());
}

Typed HostFunction::call(std::vector<Typed> arguments, const Dialect& dialect) const {
  const std::vector<Field>& parameters = definition_->parameters;
  if (arguments.size() != parameters.size()) {
    throw Error(ErrorCode::WrongType, fmt::format("{} cannot take {} arguments", definition_->name, arguments.size()),
                Hint{"call it as " + describe()});
  }
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    arguments[index] = convert(arguments[index], parameters[index].type, dialect);
  }
  arguments.insert(arguments.begin(), constant(Value::of_integer(definition_->id), Kind::BigInt));
  return call_kernel(kHostKernel, arguments, definition_->result);
}

Functions host_functions() {
  return {{kHostKernel, "", {{"(any arguments...) -> any", Kernel(run_host_function)}}, Function::Use::Volatile}};
}

}  // namespace dipper::engine
