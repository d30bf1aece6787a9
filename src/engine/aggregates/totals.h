#pragma once

#include <string_view>

#include "engine/aggregates/frames.h"

namespace dipper::engine {

[[noreturn]] void throw_sum_overflow();

inline Int128 exact_sum(Int128 left, Int128 right) {
  Int128 sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) throw_sum_overflow();
  return sum;
}

/// `count`, `sum`, `min` or `max` over a window's frames, with the result that DuckDB's function of that name gives. An
/// exact sum is written in 128 bits. Empty for any other function, and for a type that it does not serve.
Windowing window_total(std::string_view function, const Type& type);

}  // namespace dipper::engine
