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
#include "engine/functions/cell.h"
#include "engine/functions/kernel.h"
#include "engine/functions/result_column.h"
#include "engine/functions/value_size.h"
#include "formats/text/time_zone.h"

/// Makes a kernel from a function of one row. The function's parameter types say how each argument is read:
///
/// - `std::int64_t`, `bool`, `double`, `Decimal`, `std::string_view`, `Value` or `Cell`: a NULL gives a NULL result.
/// - `std::optional` of any type above: the function sees the NULL.
/// - A reference to any other class, such as `Regex&`: compiled from the argument's text, once for each text.
///
/// These take no single argument, and come last:
///
/// - `Rest` for the remaining arguments, and `const Type&` for the result's type.
/// - `Room&`, or an empty `std::string&` or `std::vector<T>&`: memory from earlier rows. The result may point into it.
/// - `Slot`, for a function that writes its result itself and returns nothing.
///
/// ResultColumn lists what the function may return.
namespace dipper::engine {

struct Rest {
  Arguments columns;
  std::size_t row;
};

struct Slot {
  formats::ColumnWriter* column;
  std::size_t row;
};

template <typename T, typename... Kinds>
concept OneOf = (std::is_same_v<T, Kinds> || ...);

/// Reads a row that is not NULL.
template <OneOf<std::int64_t, bool, double, Decimal, std::string_view, Value, Cell> T>
T read_as(const formats::ColumnReader& column, std::size_t row) {
  if constexpr (std::is_integral_v<T>) return static_cast<T>(column.integer(row));
  if constexpr (std::is_same_v<T, double>) return column.real(row);
  if constexpr (std::is_same_v<T, Decimal>) return column.decimal(row);
  if constexpr (std::is_same_v<T, std::string_view>) return column.text(row);
  if constexpr (std::is_same_v<T, Value>) return column.value(row);
  if constexpr (std::is_same_v<T, Cell>) return {&column, row};
}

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
  formats::ColumnWriter& result;
  std::size_t index;
  std::size_t row;

  [[nodiscard]] const formats::ColumnReader& column() const { return arguments[index]; }
};

template <typename T>
class Parameter {
 public:
  static constexpr bool kStrict = true;

  void begin_vector() { constant_ = nullptr; }
  T& read(const Place& at) { return constant_ != nullptr ? *constant_ : look_up(at.column(), at.row); }

 private:
  [[gnu::noinline]] T& look_up(const formats::ColumnReader& column, std::size_t row) {
    constexpr std::size_t kMaxCached = 256;
    const std::string_view text = column.text(row);
    auto found = cache_.find(text);
    if (found == cache_.end()) {
      if (cache_.size() == kMaxCached) cache_.clear();
      found = cache_.emplace(text, std::make_shared<T>(compile<T>(text))).first;
    }
    if (column.is_constant()) constant_ = found->second.get();
    return *found->second;
  }

  std::map<std::string, std::shared_ptr<T>, std::less<>> cache_;
  T* constant_ = nullptr;
};

template <OneOf<std::int64_t, bool, double, Decimal, std::string_view, Value, Cell> T>
class Parameter<T> {
 public:
  static constexpr bool kStrict = true;
  static T read(const Place& at) { return read_as<T>(at.column(), at.row); }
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
  static const Type& read(const Place& at) { return at.result.type(); }
};

template <>
class Parameter<Slot> {
 public:
  static constexpr bool kStrict = false;
  static Slot read(const Place& at) { return {&at.result, at.row}; }
};

template <>
class Parameter<Room> {
 public:
  static constexpr bool kStrict = false;
  Room& read(const Place& /*at*/) { return room_; }

 private:
  Room room_;
};

template <typename Container>
class Scratch {
 public:
  static constexpr bool kStrict = false;
  Container& read(const Place& /*at*/) {
    container_.clear();
    return container_;
  }

 private:
  Container container_;
};

template <>
class Parameter<std::string> : public Scratch<std::string> {};
template <typename T>
class Parameter<std::vector<T>> : public Scratch<std::vector<T>> {};

template <TextSource kSource, typename Function, typename Signature>
class RowwiseKernel;

template <TextSource kSource, typename Function, typename Result, typename... Parameters>
class RowwiseKernel<kSource, Function, std::function<Result(Parameters...)>> {
 public:
  explicit RowwiseKernel(Function function) : function_(std::move(function)) {}

  void operator()(Arguments arguments, formats::ColumnWriter& result, std::size_t rows) {
    std::apply([](auto&... parameter) { (begin_vector(parameter), ...); }, parameters_);
    run(arguments, result, rows, std::index_sequence_for<Parameters...>());
  }

 private:
  template <typename Reader>
  static void begin_vector(Reader& parameter) {
    if constexpr (requires { parameter.begin_vector(); }) parameter.begin_vector();
  }

  template <std::size_t... kIndex>
  [[gnu::flatten]] void run([[maybe_unused]] Arguments arguments, formats::ColumnWriter& result, std::size_t rows,
                            std::index_sequence<kIndex...> /*indexes*/) {
    const ResultColumn<kSource> out(result);
    const bool has_nulls = ((Parameter<std::decay_t<Parameters>>::kStrict && arguments[kIndex].may_hold_null()) || ...);
    for (std::size_t row = 0; row < rows; ++row) {
      if (has_nulls && ((Parameter<std::decay_t<Parameters>>::kStrict && arguments[kIndex].is_null(row)) || ...)) {
        result.set_null(row);
      } else if constexpr (std::is_void_v<Result>) {
        function_(std::get<kIndex>(parameters_).read({arguments, result, kIndex, row})...);
      } else {
        out.store(row, function_(std::get<kIndex>(parameters_).read({arguments, result, kIndex, row})...));
      }
    }
  }

  Function function_;
  std::tuple<Parameter<std::decay_t<Parameters>>...> parameters_;
};

template <TextSource kSource, typename Function>
auto kernel_of(Function function) {
  return RowwiseKernel<kSource, Function, decltype(std::function(function))>(std::move(function));
}

/// Turns a function into a type of its own, so that a loop can inline it.
template <auto kFunction, typename Result, typename... Parameters>
auto inlined(Result (* /*function*/)(Parameters...)) {
  return [](Parameters... arguments) -> Result { return kFunction(std::forward<Parameters>(arguments)...); };
}

}  // namespace detail

template <typename Function>
Kernel rowwise(Function function) {
  return detail::kernel_of<TextSource::Anywhere>(std::move(function));
}

/// The same for a small function, whose call would cost as much as its work.
template <auto kFunction>
Kernel rowwise() {
  return rowwise(detail::inlined<kFunction>(kFunction));
}

/// As `rowwise`, for a function whose texts are literals or parts of its text arguments. They are not copied.
template <typename Function>
Kernel slicing(Function function) {
  return detail::kernel_of<TextSource::Arguments>(std::move(function));
}

template <auto kFunction>
Kernel slicing() {
  return slicing(detail::inlined<kFunction>(kFunction));
}

/// A kernel for a first argument of any primitive type. `make<T>()` gives the kernel that reads the argument as T.
template <typename Make>
Kernel for_any_primitive(Make make) {
  return [integers = make.template operator()<std::int64_t>(), reals = make.template operator()<double>(),
          decimals = make.template operator()<Decimal>(), texts = make.template operator()<std::string_view>()](
             Arguments arguments, formats::ColumnWriter& result, std::size_t rows) {
    const Type& type = arguments[0].type();
    if (type.is_floating()) return reals(arguments, result, rows);
    if (type.kind == Kind::Decimal) return decimals(arguments, result, rows);
    (arguments[0].width() > 0 ? integers : texts)(arguments, result, rows);
  };
}

/// `value` if the condition holds, and otherwise NULL.
template <typename T>
std::optional<T> only_if(bool condition, T value) {
  return condition ? std::optional(std::move(value)) : std::nullopt;
}

}  // namespace dipper::engine
