#include "engine/duck/kernel_runner.h"

#include <algorithm>

#include "common/finally.h"
#include "engine/functions/value_size.h"

namespace dipper::engine::duck {
namespace {

std::optional<std::size_t> only_varying_argument(const duckdb::BoundFunctionExpression& call) {
  const auto varies = [](const auto& argument) { return !argument->IsFoldable(); };
  if (call.IsVolatile() || std::ranges::count_if(call.children, varies) != 1) return std::nullopt;
  const auto found = std::ranges::find_if(call.children, varies);
  // DuckDB keeps a struct's dictionary in each of its fields.
  const bool has_struct = call.return_type.InternalType() == duckdb::PhysicalType::STRUCT ||
                          (*found)->return_type.InternalType() == duckdb::PhysicalType::STRUCT;
  return has_struct ? std::nullopt : std::optional<std::size_t>(found - call.children.begin());
}

/// Lets the result, or its elements, point into the inputs' texts.
void share_texts(std::vector<duckdb::Vector>& inputs, duckdb::Vector& result) {
  const duckdb::PhysicalType layout = result.GetType().InternalType();
  if (layout == duckdb::PhysicalType::LIST) return share_texts(inputs, duckdb::ListVector::GetEntry(result));
  for (duckdb::Vector& input : inputs) {
    if (layout == duckdb::PhysicalType::VARCHAR && input.GetType().InternalType() == layout) {
      duckdb::StringVector::AddHeapReference(result, input);
    }
  }
}

}  // namespace

KernelRunner::KernelRunner(const duckdb::BoundFunctionExpression& call)
    : bound_(call.bind_info->Cast<BoundKernel>()),
      kernel_(bound_.target.overload.kernel),
      varying_(only_varying_argument(call)) {}

void KernelRunner::run(duckdb::DataChunk& arguments, duckdb::Vector& result) {
  // One call can take any amount of memory. A user's library may not survive a failure.
  const bool before = memory::let_new_fail(!bound_.spec.key.starts_with("$native"));
  const Finally restore([&] { memory::let_new_fail(before); });
  if (const auto place = varying_; place && has_entries(arguments, *place)) {
    return result.Dictionary(entries_, duckdb::DictionaryVector::SelVector(arguments.data[*place]));
  }
  const bool constant = bound_.target.function.use != Function::Use::Volatile && arguments.AllConstant();
  guarded([&] { compute({arguments.data.begin(), arguments.data.end()}, result, constant ? 1 : arguments.size()); });
  if (constant) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
}

/// Takes copies of the inputs, since flattening changes a vector in place.
void KernelRunner::compute(std::vector<duckdb::Vector> inputs, duckdb::Vector& result, std::size_t rows) {
  formats::ColumnWriter writer = writer_of(result, bound_.spec.result);
  kernel_(bound_.readers(inputs.data(), rows), writer, rows);
  share_texts(inputs, result);
}

bool KernelRunner::has_entries(duckdb::DataChunk& arguments, std::size_t place) {
  // Waiting for some rows bounds the work on entries that a filter has dropped.
  constexpr std::size_t kEntriesForOneRow = 8;
  constexpr std::size_t kMostEntries = std::size_t{1} << 16;
  duckdb::Vector& input = arguments.data[place];
  if (input.GetVectorType() != duckdb::VectorType::DICTIONARY_VECTOR) return false;
  const duckdb::optional_idx size = duckdb::DictionaryVector::DictionarySize(input);
  const std::string& id = duckdb::DictionaryVector::DictionaryId(input);
  if (id.empty() || !size.IsValid() || size.GetIndex() > kMostEntries) return false;
  if (id != dictionary_id_) {
    dictionary_id_ = id;
    dictionary_rows_ = 0;
    entries_.reset();
  }
  dictionary_rows_ += arguments.size();
  if (entries_ || dictionary_rows_ * kEntriesForOneRow < size.GetIndex()) return entries_ != nullptr;

  std::vector<duckdb::Vector> inputs(arguments.data.begin(), arguments.data.end());
  inputs[place].Reference(duckdb::DictionaryVector::Child(input));
  auto entries = duckdb::DictionaryVector::CreateReusableDictionary(logical_type(bound_.spec.result), size.GetIndex());
  try {
    const Speculation speculation;
    compute(std::move(inputs), entries->data, size.GetIndex());
    entries_ = std::move(entries);
  } catch (const Error&) {
    // Perhaps no row holds the entry that failed.
    varying_.reset();
  }
  return entries_ != nullptr;
}

}  // namespace dipper::engine::duck
