// Makes, drops and describes functions.
#include <fmt/format.h>

#include <filesystem>

#include "common/strings/text.h"
#include "engine/functions/registry.h"
#include "engine/translation.h"
#include "hiveql/printer.h"
#include "session/statements/statements.h"

namespace dipper::session {
namespace {

void refuse_built_in(const std::string& name) {
  if (engine::find_function(name) == nullptr) return;
  throw Error(ErrorCode::AlreadyExists, fmt::format("{} is a built-in function", name), Hint{"choose another name"});
}

/// As in Hive, a temporary function replaces another of its name. `check` sees the new one in place.
void add(State& state, const std::string& name, bool temporary, catalog::Function function,
         const std::function<void()>& check) {
  std::tie(function.database, function.name) = State::split_name(name, state.database);
  refuse_built_in(function.name);
  if (temporary) {
    if (name != function.name) {
      throw Error(ErrorCode::InvalidArgument, "a temporary function belongs to no database",
                  Hint{"leave out the database's name"});
    }
    state.temporary_functions[name] = function;
    check();
    return state.workspace->change([&](Preferences& kept) {
      kept.host_functions.erase(name);
      kept.temporary_functions[name] = std::move(function);
    });
  }
  state.transact([&] {
    state.require_database(function.database);
    if (state.catalog.find_function(function.database, function.name)) {
      throw Error(ErrorCode::AlreadyExists, fmt::format("the function {} already exists", name), Hint{"drop it first"});
    }
    state.catalog.add_function(function);
    check();
  });
}

std::vector<std::string> describe_stored(const catalog::Function& function) {
  if (function.body.empty()) {
    return {engine::NativeFunction{function.library, function.symbol}.describe(function.name),
            fmt::format("The symbol {} in {}.", function.symbol, function.library)};
  }
  std::vector<std::string> parameters;
  for (const Field& parameter : fields_of(function.parameters)) {
    parameters.push_back(parameter.type.name() + " " + parameter.name);
  }
  return {fmt::format("{}({})", function.name, join(parameters, ", ")), "A macro for " + function.body};
}

}  // namespace

void add_host_function(Workspace& workspace, const std::string& name, const engine::HostFunction& function) {
  refuse_built_in(name);
  workspace.change([&](Preferences& kept) {
    kept.temporary_functions.erase(name);
    kept.host_functions.insert_or_assign(name, function);
  });
}

Result run(State& state, const hiveql::CreateMacro& create) {
  const catalog::Function macro{.parameters = stored_columns(create.parameters), .body = hiveql::print(create.body)};
  add(state, create.name, create.temporary, macro, [&] {
    engine::check_macro(
        {fields_of(macro.parameters), create.body, State::split_name(create.name, state.database).first}, state,
        state.dialect);
  });
  return {};
}

Result run(State& state, const hiveql::CreateFunction& create) {
  constexpr std::string_view kScheme = "file://";
  const std::string path = create.library.substr(create.library.starts_with(kScheme) ? kScheme.size() : 0);
  const engine::NativeFunction native{(std::filesystem::current_path() / path).lexically_normal(), create.symbol};
  add(state, create.name, create.temporary, {.library = native.library, .symbol = native.symbol},
      [&] { native.check(); });
  return {};
}

Result run(State& state, const hiveql::DropFunction& drop) {
  const auto [database, name] = State::split_name(drop.name, state.database);
  if (engine::find_function(drop.name) != nullptr) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is a built-in function, and cannot be dropped", drop.name));
  }
  const bool has_temporary = state.temporary_functions.contains(drop.name) || state.host_functions.contains(drop.name);
  if (drop.temporary ? !has_temporary : !state.catalog.find_function(database, name)) {
    if (!drop.if_exists) {
      state.notice(
          fmt::format("there is no {} function {} to drop", drop.temporary ? "temporary" : "permanent", drop.name));
    }
  } else if (drop.temporary) {
    state.workspace->change([&](Preferences& kept) {
      kept.temporary_functions.erase(drop.name);
      kept.host_functions.erase(drop.name);
    });
  } else {
    state.catalog.remove_function(database, name);
  }
  return {};
}

Result run(State& state, const hiveql::DescribeFunction& describe) {
  if (const engine::Function* built_in = engine::find_function(describe.name)) {
    std::vector<std::string> lines = engine::describe_overloads(*built_in, describe.name);
    lines.emplace_back(built_in->summary);
    return document_result("function", lines);
  }
  if (const auto host = state.host_functions.find(describe.name); host != state.host_functions.end()) {
    return document_result("function", {host->second.describe(), "A function of the program that has loaded Dipper."});
  }
  if (const auto stored = state.find_function(describe.name, state.database)) {
    return document_result("function", describe_stored(*stored));
  }
  throw engine::unknown_function(describe.name, state.function_names());
}

}  // namespace dipper::session
