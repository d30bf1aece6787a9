#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/functions/function.h"

namespace dipper::engine {

/// A function in a user's shared library, behind `dipper/udf.h`. A library stays loaded until the process ends.
/// Each method loads the library if needed, and throws InvalidArgument if loading fails.
struct NativeFunction {
  /// An absolute path.
  std::string library;
  std::string symbol;

  void check() const;
  [[nodiscard]] bool is_aggregate() const;
  /// The signature, such as `f(string, int) -> double`.
  [[nodiscard]] std::string describe(std::string_view name) const;
  /// Also throws WrongType.
  [[nodiscard]] Typed call(std::string_view name, std::vector<Typed> arguments, const Dialect& dialect,
                           const AggregateSink& aggregate) const;
};

/// The driver reads a library's bytes, and a worker provides them in place of the file at `path`. Both throw Storage.
std::string library_bytes(const std::string& path);
void provide_library(const std::string& path, const std::string& bytes);

}  // namespace dipper::engine
