#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/functions/function.h"

struct ArrowArray;

namespace dipper::engine {

inline constexpr std::string_view kHostKernel = "$host";

/// A scalar function over Arrow batches, in the program that has loaded Dipper. Copies share it, and it can be called
/// for as long as one of them lives.
class HostFunction {
 public:
  /// Takes a batch of the arguments, and gives one of the result. Any thread may call it. Throws Error.
  using Body = std::function<void(ArrowArray& arguments, ArrowArray& result)>;

  /// Throws Unsupported for a result whose type sets limits that Arrow's does not.
  HostFunction(std::string name, std::vector<Field> parameters, Type result, Body body);

  /// Such as `f(string, int) -> double`.
  [[nodiscard]] std::string describe() const;
  /// Throws WrongType.
  [[nodiscard]] Typed call(std::vector<Typed> arguments, const Dialect& dialect) const;

  struct Definition;

 private:
  std::shared_ptr<const Definition> definition_;
};

}  // namespace dipper::engine
