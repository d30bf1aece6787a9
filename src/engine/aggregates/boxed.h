#pragma once

#include <functional>
#include <memory>

#include "engine/functions/kernel.h"

namespace dipper::engine {

/// One group's state, for a user's aggregate, whose destructor must run. Calls throw Error.
class BoxedState {
 public:
  virtual ~BoxedState() = default;

  /// Adds the rows [begin, end).
  virtual void add(Arguments arguments, std::size_t begin, std::size_t end) = 0;
  /// Adds the rows of another state of the same class, as if they came after this state's rows.
  virtual void merge(const BoxedState& other) = 0;
  virtual void finish(formats::ColumnWriter& result, std::size_t row) const = 0;
};

/// An aggregate whose states `make` makes.
AccumulatorFactory boxed(std::function<std::unique_ptr<BoxedState>()> make);

}  // namespace dipper::engine
