// Makes, drops and describes functions.
#include <fmt/format.h>

#include <filesystem>

#include "common/strings/text.h"
#include "engine/functions/registry.h"
#include "engine/translation.h"
#include "hiveql/printer.h"
#include "statements/statements.h"

namespace dipper::statements {
namespace {

void refuse_built_in(const std::string& name) {
  if (engine::find_function(name) == nullptr) return;
  throw Error(ErrorCode::AlreadyExists, fmt::format("{} is a built-in function", name), Hint{"choose another name"});
}

/// As in Hive, a temporary function replaces another of its name. `check` sees the new one in place.
void add(const CatalogScope& scope, const std::string& name, bool temporary, catalog::Function function,
         const std::function<void()>& check) {
  std::tie(function.database, function.name) = tables::split_name(name, scope.context.database);
  refuse_built_in(function.name);
  if (temporary) {
    if (name != function.name) {
      throw Error(ErrorCode::InvalidArgument, "a temporary function belongs to no database",
                  Hint{"leave out the database's name"});
    }
    scope.context.temporary_functions[name] = function;
    check();
    return scope.context.session->change([&](execution::SessionConfig& kept) {
      kept.host_functions.erase(name);
      kept.temporary_functions[name] = std::move(function);
    });
  }
  scope.stores.transact([&] {
    scope.names.require_database(function.database);
    if (scope.catalog.functions().find(function.database, function.name)) {
      throw Error(ErrorCode::AlreadyExists, fmt::format("the function {} already exists", name), Hint{"drop it first"});
    }
    scope.catalog.functions().add(function);
    check();
  });
}

std::vector<std::string> describe_stored(const catalog::Function& function) {
  if (function.body.empty()) {
    return {engine::NativeFunction{function.library, function.symbol}.describe(function.name),
            fmt::format("The symbol {} in {}.", function.symbol, function.library)};
  }
  std::vector<std::string> parameters;
  for (const Field& parameter : tables::fields_of(function.parameters)) {
    parameters.push_back(parameter.type.name() + " " + parameter.name);
  }
  return {fmt::format("{}({})", function.name, join(parameters, ", ")), "A macro for " + function.body};
}

}  // namespace

void add_host_function(execution::SessionState& session, const std::string& name,
                       const engine::HostFunction& function) {
  refuse_built_in(name);
  session.change([&](execution::SessionConfig& kept) {
    kept.temporary_functions.erase(name);
    kept.host_functions.insert_or_assign(name, function);
  });
}

Result run(const ReadScope& scope, const hiveql::CreateMacro& create) {
  const catalog::Function macro{.parameters = tables::stored_columns(create.parameters),
                                .body = hiveql::print(create.body)};
  add(scope, create.name, create.temporary, macro, [&] {
    engine::check_macro({tables::fields_of(macro.parameters), create.body,
                         tables::split_name(create.name, scope.context.database).first},
                        scope.binder, scope.dialect);
  });
  return {};
}

Result run(const CatalogScope& scope, const hiveql::CreateFunction& create) {
  constexpr std::string_view kScheme = "file://";
  const std::string path = create.library.substr(create.library.starts_with(kScheme) ? kScheme.size() : 0);
  const engine::NativeFunction native{(std::filesystem::current_path() / path).lexically_normal(), create.symbol};
  add(scope, create.name, create.temporary, {.library = native.library, .symbol = native.symbol},
      [&] { native.check(); });
  return {};
}

Result run(const CatalogScope& scope, const hiveql::DropFunction& drop) {
  const auto [database, name] = tables::split_name(drop.name, scope.context.database);
  if (engine::find_function(drop.name) != nullptr) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is a built-in function, and cannot be dropped", drop.name));
  }
  const bool has_temporary =
      scope.context.temporary_functions.contains(drop.name) || scope.context.host_functions.contains(drop.name);
  if (drop.temporary ? !has_temporary : !scope.catalog.functions().find(database, name)) {
    if (!drop.if_exists) {
      scope.context.notice(
          fmt::format("there is no {} function {} to drop", drop.temporary ? "temporary" : "permanent", drop.name));
    }
  } else if (drop.temporary) {
    scope.context.session->change([&](execution::SessionConfig& kept) {
      kept.temporary_functions.erase(drop.name);
      kept.host_functions.erase(drop.name);
    });
  } else {
    scope.catalog.functions().remove(database, name);
  }
  return {};
}

Result run(const CatalogScope& scope, const hiveql::DescribeFunction& describe) {
  if (const engine::Function* built_in = engine::find_function(describe.name)) {
    std::vector<std::string> lines = engine::describe_overloads(*built_in, describe.name);
    lines.emplace_back(built_in->summary);
    return execution::document_result("function", lines);
  }
  if (const auto host = scope.context.host_functions.find(describe.name); host != scope.context.host_functions.end()) {
    return execution::document_result("function",
                                      {host->second.describe(), "A function of the program that has loaded Dipper."});
  }
  if (const auto stored = scope.names.find_function(describe.name, scope.context.database)) {
    return execution::document_result("function", describe_stored(*stored));
  }
  throw engine::unknown_function(describe.name, scope.names.function_names());
}

}  // namespace dipper::statements
