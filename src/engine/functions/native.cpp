#include "engine/functions/native.h"

#include <dipper/udf.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <mutex>

#include "common/config/property_file.h"
#include "common/error.h"
#include "common/os/memory_file.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/aggregates/boxed.h"
#include "engine/functions/call.h"
#include "engine/functions/conversion.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"

namespace dipper::engine {
namespace {

/// A kernel's arguments begin with the library and the symbol, so that a plan holds all that it needs.
constexpr std::size_t kLeadingArguments = 2;

constexpr std::array kKinds{Kind::Boolean, Kind::Int,    Kind::BigInt, Kind::Double,
                            Kind::String,  Kind::Binary, Kind::Date,   Kind::Timestamp};

bool is_known(dipper_type type) { return type >= DIPPER_BOOLEAN && type <= DIPPER_TIMESTAMP; }
Type type_of(dipper_type type) { return kKinds.at(type - DIPPER_BOOLEAN); }
std::span<const dipper_type> parameters(const dipper_function& function) {
  return {function.arguments, function.argument_count};
}

const dipper_function& open_function(const std::string& library, const std::string& symbol) {
  const auto refuse = [&](std::string_view reason) {
    return Error(ErrorCode::InvalidArgument,
                 fmt::format("cannot load {} from {}: {}", excerpt(symbol), library, reason),
                 Hint{"the library must export a dipper_function of that name, as dipper/udf.h describes"});
  };
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw refuse(dlerror());  // NOLINT(concurrency-mt-unsafe): the caller holds the lock.
  const auto* function = static_cast<const dipper_function*>(dlsym(handle, symbol.c_str()));
  if (function == nullptr) throw refuse("the library has no such symbol");
  if (function->version != DIPPER_UDF_VERSION) {
    throw refuse(fmt::format("it is not a function of interface version {}", DIPPER_UDF_VERSION));
  }
  if (!is_known(function->result) || !std::ranges::all_of(parameters(*function), is_known)) {
    throw refuse("it declares an unknown type");
  }
  if (function->scalar == nullptr &&
      (function->update == nullptr || function->merge == nullptr || function->finish == nullptr)) {
    throw refuse("a callback is missing");
  }
  return *function;
}

struct Libraries {
  static Libraries& get() {
    static Libraries libraries;
    return libraries;
  }

  std::mutex mutex;
  /// The files that stand in for those at some paths.
  Properties provided;
  std::map<std::pair<std::string, std::string>, const dipper_function*> loaded;
};

const dipper_function& load(std::string_view library, std::string_view symbol) {
  auto& [mutex, provided, loaded] = Libraries::get();
  const std::scoped_lock lock(mutex);
  const std::pair key{find_property(provided, library).value_or(std::string(library)), std::string(symbol)};
  const dipper_function*& function = loaded[key];
  if (function == nullptr) function = &open_function(key.first, key.second);
  return *function;
}

void check(const char* failure) {
  if (failure != nullptr) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("a native function failed: {}", utf8::repair(failure)));
  }
}

/// Lays out some rows as the C interface has them, and owns what the callback allocates.
class Invocation : public dipper_call {
 public:
  Invocation(Arguments columns, std::size_t begin, std::size_t count)
      : dipper_call{count}, values_((columns.size() + 1) * count), nulls_(std::make_unique<Flags>(values_.size())) {
    for (std::size_t index = 0; index <= columns.size(); ++index) {
      vectors_.push_back({&values_[index * count], &nulls_[index * count]});
    }
    for (std::size_t index = 0; index < columns.size(); ++index) copy(columns[index], begin, vectors_[index]);
    arguments = vectors_.data();
    result = vectors_.back();
    allocate = [](dipper_call* call, std::size_t size) noexcept {
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-static-cast-downcast)
      return size > kMaxValueBytes ? nullptr
                                   : static_cast<Invocation*>(call)->allocations_.emplace_back(size, '\0').data();
    };
  }

  void store(formats::ColumnWriter& column, std::size_t first_row) const {
    const Kind kind = column.type().kind;
    for (std::size_t index = 0, row = first_row; index < rows; ++index, ++row) {
      const dipper_value& value = result.values[index];
      if (result.is_null[index]) {
        column.set_null(row);
      } else if (kind == Kind::String || kind == Kind::Binary) {
        const std::string_view bytes(value.bytes.data, value.bytes.size);
        column.set_text(row, kind == Kind::String ? utf8::repair(bytes) : bytes);
      } else if (kind == Kind::Double) {
        column.set_real(row, value.real);
      } else {
        detail::store_integer(column, row, kind == Kind::Boolean ? std::int64_t{value.integer != 0} : value.integer);
      }
    }
  }

 private:
  void copy(const formats::ColumnReader& column, std::size_t begin, const dipper_vector& vector) const {
    for (std::size_t index = 0, row = begin; index < rows; ++index, ++row) {
      vector.is_null[index] = column.is_null(row);
      if (vector.is_null[index]) continue;
      if (formats::storage_width(column.type()) == 0) {
        vector.values[index].bytes = {column.text(row).data(), column.text(row).size()};
      } else if (column.type().is_floating()) {
        vector.values[index].real = column.real(row);
      } else {
        vector.values[index].integer = column.integer(row);
      }
    }
  }

  std::vector<dipper_value> values_;
  using Flags = bool[];  // NOLINT(modernize-avoid-c-arrays): a vector would pack them into bits.
  std::unique_ptr<Flags> nulls_;
  std::vector<dipper_vector> vectors_;
  std::deque<std::string> allocations_;
};

void run_scalar(Arguments arguments, formats::ColumnWriter& result, std::size_t rows) {
  Invocation invocation(arguments.subspan(kLeadingArguments), 0, rows);
  check(load(arguments[0].text(0), arguments[1].text(0)).scalar(&invocation));
  invocation.store(result, 0);
}

/// A group without rows gives NULL.
class NativeState final : public BoxedState {
 public:
  NativeState() = default;
  NativeState(const NativeState&) = delete;
  NativeState& operator=(const NativeState&) = delete;
  ~NativeState() override {
    if (function_ != nullptr && function_->destroy != nullptr) function_->destroy(state_.data());
  }

  void add(Arguments arguments, std::size_t begin, std::size_t end) override {
    if (function_ == nullptr) start(load(arguments[0].text(begin), arguments[1].text(begin)));
    Invocation invocation(arguments.subspan(kLeadingArguments), begin, end - begin);
    check(function_->update(state_.data(), &invocation));
  }

  void merge(const BoxedState& other) override {
    const auto& theirs = dynamic_cast<const NativeState&>(other);
    if (theirs.function_ == nullptr) return;
    if (function_ == nullptr) start(*theirs.function_);
    check(function_->merge(state_.data(), theirs.state_.data()));
  }

  void finish(formats::ColumnWriter& result, std::size_t row) const override {
    if (function_ == nullptr) return result.set_null(row);
    Invocation invocation({}, 0, 1);
    check(function_->finish(state_.data(), &invocation));
    invocation.store(result, row);
  }

 private:
  void start(const dipper_function& function) {
    state_.resize(function.state_size);
    function_ = &function;
  }

  const dipper_function* function_ = nullptr;
  std::vector<std::byte> state_;
};

}  // namespace

void NativeFunction::check() const { load(library, symbol); }

bool NativeFunction::is_aggregate() const { return load(library, symbol).scalar == nullptr; }

std::string NativeFunction::describe(std::string_view name) const {
  const dipper_function& function = load(library, symbol);
  std::vector<std::string> types;
  for (const dipper_type type : parameters(function)) types.push_back(type_of(type).name());
  return fmt::format("{}({}) -> {}", name, join(types, ", "), type_of(function.result).name());
}

Typed NativeFunction::call(std::string_view name, std::vector<Typed> arguments, const Dialect& dialect,
                           const AggregateSink& aggregate) const {
  const dipper_function& function = load(library, symbol);
  if (arguments.size() != function.argument_count) {
    throw Error(ErrorCode::WrongType, fmt::format("{} cannot take {} arguments", name, arguments.size()),
                Hint{"call it as " + describe(name)});
  }
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    arguments[index] = convert(arguments[index], type_of(function.arguments[index]), dialect);
  }
  arguments.insert(arguments.begin(), {text_constant(library), text_constant(symbol)});
  const Type result = type_of(function.result);
  return is_aggregate() ? aggregate(call_accumulator("$native_aggregate", std::move(arguments), result))
                        : call_kernel("$native", arguments, result);
}

std::string library_bytes(const std::string& path) { return read_setting_file("a native function", path); }

void provide_library(const std::string& path, const std::string& bytes) {
  Libraries& libraries = Libraries::get();
  const std::scoped_lock lock(libraries.mutex);
  libraries.provided[path] = memory_file(bytes);
}

Functions native_functions() {
  return {
      {"$native", "", {{"(any arguments...) -> any", Kernel(run_scalar)}}, Function::Use::Volatile},
      {"$native_aggregate",
       "",
       {{"(any arguments...) -> any", boxed([] { return std::make_unique<NativeState>(); })}},
       Function::Use::Aggregate},
  };
}

}  // namespace dipper::engine
