#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "formats/vectors/column.h"

namespace dipper::engine {

using Arguments = std::span<const formats::ColumnReader>;

/// Computes a scalar function for some rows. The columns know their Hive types. Each thread runs its own copy, so a
/// kernel may keep state. Throws Error.
using Kernel = std::function<void(Arguments arguments, formats::ColumnWriter& result, std::size_t rows)>;

/// The state of an aggregate function for one group. Calls throw Error.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// Adds the rows [begin, end).
  virtual void add(Arguments arguments, std::size_t begin, std::size_t end) = 0;
  /// Adds the rows of another accumulator of the same class, as if they came after this accumulator's rows.
  virtual void merge(const Accumulator& other) = 0;
  virtual void finish(formats::ColumnWriter& result, std::size_t row) const = 0;
};

using AccumulatorFactory = std::function<std::unique_ptr<Accumulator>()>;

template <typename State, typename... Settings>
AccumulatorFactory accumulator(Settings... settings) {
  return [=] { return std::make_unique<State>(settings...); };
}

}  // namespace dipper::engine
