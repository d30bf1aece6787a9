#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/functions/function.h"

namespace dipper::engine {

/// A function in a user's shared library, behind `dipper/udf.h`. A library stays loaded until the process ends.
/// Each call loads it if need be, and throws InvalidArgument if that fails.
struct NativeFunction {
  /// An absolute path.
  std::string library;
  std::string symbol;

  void check() const;
  [[nodiscard]] bool is_aggregate() const;
  /// Such as `f(string, int) -> double`.
  [[nodiscard]] std::string describe(std::string_view name) const;
  /// Throws WrongType too.
  [[nodiscard]] Typed call(std::string_view name, std::vector<Typed> arguments, const Dialect& dialect,
                           const AggregateSink& aggregate) const;
};

/// A library for another process, and that process taking it in the place of the file. These throw Storage.
std::string library_bytes(const std::string& path);
void provide_library(const std::string& path, const std::string& bytes);

}  // namespace dipper::engine
