#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/dialect.h"
#include "engine/functions/kernel.h"
#include "engine/typing/typed.h"

namespace dipper::engine {

/// A call to one of DuckDB's aggregate or window functions, before DISTINCT, FILTER and OVER are added.
struct AggregateCall {
  std::string function;
  std::vector<Typed> arguments;
  Type type;
  /// Whether the result depends on the order of the rows.
  bool keeps_order = false;
  bool ignore_nulls = false;
  bool distinct = false;
};
using AggregateSink = std::function<Typed(const AggregateCall&)>;

/// One call of one overload, while it is translated.
struct Binding {
  std::string_view name;
  /// The arguments, converted as the signature says, with defaults filled in.
  std::vector<Typed> arguments;
  /// The signature's result type, or VOID if the signature leaves the type to the binder.
  Type result;
  const Dialect& dialect;
  /// Only for aggregate and window functions.
  const AggregateSink& aggregate;
  /// Names the overload's kernel or accumulator.
  std::string key;

  [[nodiscard]] const Type& type(std::size_t index) const { return arguments[index].type; }
  /// The value of an argument that must be a constant. Throws InvalidArgument.
  [[nodiscard]] const Value& known(std::size_t index) const;
  /// Converts an argument in place.
  void convert(std::size_t index, const Type& to);

  /// Calls the overload's own kernel, or its accumulator, on the arguments.
  [[nodiscard]] Typed kernel(Type type) const;
  [[nodiscard]] Typed accumulate(Type type, bool keeps_order = false) const;
  /// Builds SQL by replacing each `{}` or `{n}` in the pattern with an argument.
  [[nodiscard]] Typed sql(std::string_view pattern, Type type) const;
  /// Throws WrongType, naming the function.
  [[noreturn]] void refuse(std::string_view reason) const;
};

using Binder = std::function<Typed(Binding&)>;

/// A binder for a function that DuckDB's own SQL, given as `pattern`, computes exactly as Hive does.
Binder native(std::string_view pattern);

/// Wraps a binder whose SQL has up to `times` copies of an argument, so that nested calls do not multiply them.
Binder repeating(std::size_t times, Binder bind);

/// One way to call a function. The signature drives conversion and help, and reads like
/// `(string text, int start, int length = 9, any more...) -> string`. signature.h lists its words.
/// Without a binder, the kernel or accumulator is called on the converted arguments.
struct Overload {
  Overload(std::string_view of, Kernel with) : signature(of), kernel(std::move(with)) {}
  Overload(std::string_view of, AccumulatorFactory with) : signature(of), accumulator(std::move(with)) {}
  Overload(std::string_view of, Binder by, Kernel with = {})
      : signature(of), bind(std::move(by)), kernel(std::move(with)) {}
  Overload(std::string_view of, Binder by, AccumulatorFactory with)
      : signature(of), bind(std::move(by)), accumulator(std::move(with)) {}

  std::string_view signature;
  Binder bind;
  Kernel kernel;
  AccumulatorFactory accumulator;
  /// The least and the greatest result of a kernel that gives integers. With it, groups need no hashing.
  std::optional<std::pair<std::int64_t, std::int64_t>> range;
  /// False for a kernel that throws for no value. DuckDB may then move a call, and run it on rows that a filter drops.
  bool can_fail = true;
};

inline Overload infallible(Overload overload) {
  overload.can_fail = false;
  return overload;
}

inline Overload within(std::int64_t least, std::int64_t most, Overload overload) {
  overload.range = {least, most};
  return overload;
}

struct Function {
  enum class Use : std::uint8_t {
    Scalar,
    /// A scalar that may differ from call to call.
    Volatile,
    Aggregate,
    Window,
    /// Returns an array of structs, and each struct becomes a row.
    Table,
  };

  /// The names, separated by spaces. A name that begins with `$` is internal, and statements cannot call it.
  std::string_view names;
  std::string_view summary;
  /// A call uses the first overload that accepts its arguments.
  std::vector<Overload> overloads;
  Use use = Use::Scalar;
};

using Functions = std::vector<Function>;

}  // namespace dipper::engine
