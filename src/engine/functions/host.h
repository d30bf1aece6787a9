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

/// A scalar function over Arrow batches, implemented by the program that has loaded Dipper. Copies share one
/// definition, which can be called for as long as any copy lives.
class HostFunction {
 public:
  /// Takes a batch of arguments, and returns a batch of results. Any thread may call the body. Throws Error.
  using Body = std::function<void(ArrowArray& arguments, ArrowArray& result)>;

  /// Throws Unsupported if the result's type has limits that the matching Arrow type lacks.
  HostFunction(std::string name, std::vector<Field> parameters, Type result, Body body);

  /// The signature, such as `f(string, int) -> double`.
  [[nodiscard]] std::string describe() const;
  /// Throws WrongType.
  [[nodiscard]] Typed call(std::vector<Typed> arguments, const Dialect& dialect) const;

  struct Definition;

 private:
  std::shared_ptr<const Definition> definition_;
};

}  // namespace dipper::engine
