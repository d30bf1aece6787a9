#include "engine/aggregates/totals.h"

#include <cmath>

#include "common/error.h"
#include "engine/aggregates/sliding.h"

namespace dipper::engine {
namespace {

struct Count {
  using State = std::int64_t;

  static void add(State& count, Arguments arguments, std::size_t row) { count += arguments[0].is_null(row) ? 0 : 1; }
  static void merge(State& count, State other) { count += other; }
  static void finish(State count, formats::ColumnWriter& result, std::size_t row) { result.set_integer(row, count); }
};

/// Joins the numbers that are not NULL, two at a time. A Number is a double or an Int128.
template <typename Number, Number (*kJoin)(Number, Number)>
struct Fold {
  struct State {
    Number value = 0;
    bool is_set = false;
  };

  static void add(State& state, Arguments arguments, std::size_t row) {
    if (arguments[0].is_null(row)) return;
    if constexpr (std::is_same_v<Number, double>) {
      merge(state, {arguments[0].real(row), true});
    } else {
      merge(state, {arguments[0].decimal(row).unscaled, true});
    }
  }

  static void merge(State& state, const State& other) {
    if (other.is_set) state = {state.is_set ? kJoin(state.value, other.value) : other.value, true};
  }

  static void finish(const State& state, formats::ColumnWriter& result, std::size_t row) {
    if (!state.is_set) return result.set_null(row);
    if constexpr (std::is_same_v<Number, double>) {
      result.set_real(row, state.value);
    } else {
      result.set_unscaled(row, state.value);
    }
  }
};

double sum_of(double left, double right) { return left + right; }
Int128 sum_of(Int128 left, Int128 right) { return exact_sum(left, right); }

template <typename Number>
struct Sum : Fold<Number, sum_of> {
  /// A sum starts from zero, so it is never a negative zero.
  static void finish(auto state, formats::ColumnWriter& result, std::size_t row) {
    state.value += 0;
    Sum::Fold::finish(state, result, row);
  }
};

bool is_less(Int128 left, Int128 right) { return left < right; }
/// NaN is the greatest.
bool is_less(double left, double right) { return left < right || (std::isnan(right) && !std::isnan(left)); }

template <typename Number>
Number lesser_of(Number known, Number other) {
  return is_less(other, known) ? other : known;
}

template <typename Number>
Number greater_of(Number left, Number right) {
  return is_less(left, right) ? right : left;
}

template <typename Number>
Windowing total_of_numbers(std::string_view function) {
  if (function == "min") return sliding<Fold<Number, lesser_of<Number>>>();
  if (function == "max") return sliding<Fold<Number, greater_of<Number>>>();
  return function == "sum" ? sliding<Sum<Number>>() : Windowing();
}

}  // namespace

void throw_sum_overflow() {
  throw Error(ErrorCode::Overflow, "a sum overflows its type", Hint{"CAST the values to DOUBLE"});
}

Windowing window_total(std::string_view function, const Type& type) {
  if (function == "count") return sliding<Count>();
  if (formats::storage_width(type) == 0) return {};
  return type.is_floating() ? total_of_numbers<double>(function) : total_of_numbers<Int128>(function);
}

}  // namespace dipper::engine
