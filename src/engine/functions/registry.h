#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "engine/functions/function.h"

/// The table of built-in functions, which drives binding, SHOW FUNCTIONS, DESCRIBE FUNCTION and the reference page.
namespace dipper::engine {

struct Family {
  std::string_view title;
  Functions functions;
};

const std::vector<Family>& function_families();
/// Null unless statements can call a function of this name.
const Function* find_function(std::string_view name);
/// The sorted names of the functions that statements can call.
std::vector<std::string> function_names();
/// One line for each overload.
std::vector<std::string> describe_overloads(const Function& function, std::string_view name);
/// The error for an unknown function. Says why a Hive function is missing, or suggests a built-in or one of `others`.
Error unknown_function(const std::string& name, std::vector<std::string> others);

/// The overload that a key names. A key is a function's name, then `#` and an index for any overload but the first.
struct KeyedOverload {
  const Function& function;
  const Overload& overload;
};
KeyedOverload overload_at(std::string_view key);

}  // namespace dipper::engine
