#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "common/types/value.h"
#include "engine/functions/kernel.h"
#include "formats/text/time_zone.h"

/// Makes a kernel from a function of one row. The function's parameter types say how each argument is read:
///
/// - `std::int64_t`, `bool`, `double`, `Decimal`, `std::string_view`, `Value` or `Cell`: a NULL gives a NULL result.
/// - `std::optional` of any type above: the function sees the NULL.
/// - A reference to any other class, such as `Regex&`: compiled from the argument's text, once for each text.
/// - Last, `Rest` for the remaining arguments, or `const Type&` for the result's type.
///
/// The function returns one of the plain kinds, a `std::string`, a vector of strings, or an optional of any of them.
namespace dipper::engine {

/// One row of one argument, read in place.
struct Cell {
  const formats::ColumnReader* column;
  std::size_t row;

  [[nodiscard]] const Type& type() const { return column->type(); }
  [[nodiscard]] Value value() const { return column->value(row); }
};

struct Rest {
  Arguments columns;
  std::size_t row;
};

/// The most bytes that a function may put in one value.
inline constexpr std::size_t kMaxValueBytes = std::size_t{256} << 20;
/// Throws LimitExceeded if `count` pieces of `size` bytes exceed kMaxValueBytes.
void check_value_size(std::size_t size, std::size_t count = 1);

namespace detail {

template <typename T>
T compile(std::string_view text) {
  if constexpr (std::is_same_v<T, formats::TimeZone>) {
    return T::named(text);
  } else {
    return T(text);
  }
}

struct Place {
  Arguments arguments;
  const Type& result;
  std::size_t index;
  std::size_t row;

  [[nodiscard]] const formats::ColumnReader& column() const { return arguments[index]; }
};

template <typename T>
class Parameter {
 public:
  static constexpr bool kStrict = true;

  T& read(const Place& at) {
    constexpr std::size_t kMaxCached = 256;
    const std::string_view text = at.column().text(at.row);
    auto found = cache_.find(text);
    if (found != cache_.end()) return *found->second;
    if (cache_.size() == kMaxCached) cache_.clear();
    return *cache_.emplace(text, std::make_shared<T>(compile<T>(text))).first->second;
  }

 private:
  std::map<std::string, std::shared_ptr<T>, std::less<>> cache_;
};

template <typename T, typename... Kinds>
concept OneOf = (std::is_same_v<T, Kinds> || ...);

template <OneOf<std::int64_t, bool, double, Decimal, std::string_view, Value, Cell> T>
class Parameter<T> {
 public:
  static constexpr bool kStrict = true;

  static T read(const Place& at) {
    if constexpr (std::is_integral_v<T>) return static_cast<T>(at.column().integer(at.row));
    if constexpr (std::is_same_v<T, double>) return at.column().real(at.row);
    if constexpr (std::is_same_v<T, Decimal>) return at.column().decimal(at.row);
    if constexpr (std::is_same_v<T, std::string_view>) return at.column().text(at.row);
    if constexpr (std::is_same_v<T, Value>) return at.column().value(at.row);
    if constexpr (std::is_same_v<T, Cell>) return {&at.column(), at.row};
  }
};

template <typename T>
class Parameter<std::optional<T>> {
 public:
  static constexpr bool kStrict = false;
  static std::optional<T> read(const Place& at) {
    return at.column().is_null(at.row) ? std::nullopt : std::optional(Parameter<T>::read(at));
  }
};

template <>
class Parameter<Rest> {
 public:
  static constexpr bool kStrict = false;
  static Rest read(const Place& at) { return {at.arguments.subspan(at.index), at.row}; }
};

template <>
class Parameter<Type> {
 public:
  static constexpr bool kStrict = false;
  static const Type& read(const Place& at) { return at.result; }
};

/// Throws Overflow if the number does not fit.
void store_integer(formats::ColumnWriter& result, std::size_t row, std::int64_t number);
/// A number that does not fit gives NULL.
void store_decimal(formats::ColumnWriter& result, std::size_t row, const Decimal& number);

template <typename T>
void store(formats::ColumnWriter& result, std::size_t row, const T& value) {
  if constexpr (std::is_integral_v<T>) {
    store_integer(result, row, static_cast<std::int64_t>(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    result.set_real(row, value);
  } else if constexpr (std::is_same_v<T, Decimal>) {
    store_decimal(result, row, value);
  } else if constexpr (std::is_same_v<T, Value>) {
    result.set_value(row, value);
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    result.set_text(row, value);
  } else if constexpr (requires { value.has_value(); }) {
    value ? store(result, row, *value) : result.set_null(row);
  } else {
    result.begin_items(row);
    for (const auto& item : value) store(result.child(0), result.add_item(row), item);
  }
}

template <typename Function, typename Signature>
class RowwiseKernel;

template <typename Function, typename Result, typename... Parameters>
class RowwiseKernel<Function, std::function<Result(Parameters...)>> {
 public:
  explicit RowwiseKernel(Function function) : function_(std::move(function)) {}

  void operator()(Arguments arguments, formats::ColumnWriter& result, std::size_t rows) {
    run(arguments, result, rows, std::index_sequence_for<Parameters...>());
  }

 private:
  template <std::size_t... kIndex>
  void run([[maybe_unused]] Arguments arguments, formats::ColumnWriter& result, std::size_t rows,
           std::index_sequence<kIndex...> /*indexes*/) {
    for (std::size_t row = 0; row < rows; ++row) {
      if (((Parameter<std::decay_t<Parameters>>::kStrict && arguments[kIndex].is_null(row)) || ...)) {
        result.set_null(row);
      } else {
        store(result, row, function_(std::get<kIndex>(parameters_).read({arguments, result.type(), kIndex, row})...));
      }
    }
  }

  Function function_;
  std::tuple<Parameter<std::decay_t<Parameters>>...> parameters_;
};

}  // namespace detail

template <typename Function>
Kernel rowwise(Function function) {
  return detail::RowwiseKernel<Function, decltype(std::function(function))>(std::move(function));
}

/// `value` if the condition holds, and otherwise NULL.
template <typename T>
std::optional<T> only_if(bool condition, T value) {
  return condition ? std::optional(std::move(value)) : std::nullopt;
}

}  // namespace dipper::engine
