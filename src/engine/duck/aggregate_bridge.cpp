// Runs every accumulator through one aggregate.
#include "engine/duck/aggregate_bridge.h"

#include <duckdb/planner/expression/bound_aggregate_expression.hpp>

#include <array>
#include <cstring>

#include "engine/aggregates/parameters.h"

namespace dipper::engine::duck {
namespace {

using duckdb::AggregateInputData;
using duckdb::Vector;

const BoundAccumulator& bound_by(const AggregateInputData& input) { return input.bind_data->Cast<BoundAccumulator>(); }

Accumulator::States states_in(Vector& vector, std::size_t rows) {
  if (vector.GetVectorType() != duckdb::VectorType::CONSTANT_VECTOR || rows > 1) vector.Flatten(rows);
  return {reinterpret_cast<std::byte* const*>(vector.GetData()), rows};
}

template <typename Step>
void with_accumulator(AggregateInputData& input, Step step) {
  Accumulator& accumulator = *bound_by(input).accumulator;
  BorrowedArena arena(input.allocator);
  run_stoppably([&] { step(accumulator, arena); }, !accumulator.traits().is_foreign);
}

/// Whether most rows probably give a state a value that it already has, to no effect.
bool has_idle_repeats(const BoundAccumulator& bound, const Vector& argument, idx_t rows) {
  constexpr idx_t kRowsPerValue = 8;
  if (argument.GetVectorType() != duckdb::VectorType::DICTIONARY_VECTOR) return false;
  const duckdb::optional_idx values = duckdb::DictionaryVector::DictionarySize(argument);
  return values.IsValid() && values.GetIndex() < rows / kRowsPerValue && !bound.accumulator->traits().heeds_repeats;
}

/// Drops most of the rows that have the same state and the same dictionary entry as an earlier row. Returns the states
/// of the rows that are left.
std::vector<std::byte*> drop_repeats(Vector& argument, Accumulator::States states) {
  const duckdb::SelectionVector& entries = duckdb::DictionaryVector::SelVector(argument);
  constexpr int kSlotBits = 12;
  constexpr std::uint64_t kMixer = 0x9e3779b97f4a7c15;
  std::array<std::uint32_t, 1 << kSlotBits> latest_rows{};
  duckdb::SelectionVector kept(states.size());
  kept.set_index(0, 0);
  std::size_t count = 1;
  for (std::uint32_t row = 1; row < states.size(); ++row) {
    const std::uint64_t pair = reinterpret_cast<std::uintptr_t>(states[row]) + (entries.get_index(row) << 24);
    const std::uint32_t latest = std::exchange(latest_rows[(pair * kMixer) >> (64 - kSlotBits)], row);
    kept.set_index(count, row);
    count += static_cast<int>(states[latest] != states[row]) |
             static_cast<int>(entries.get_index(latest) != entries.get_index(row));
  }
  argument.Slice(kept, count);
  std::vector<std::byte*> left(count);
  for (std::size_t index = 0; index < count; ++index) left[index] = states[kept.get_index(index)];
  return left;
}

void update_states(std::span<Vector> arguments, AggregateInputData& input, Accumulator::States states) {
  // Flattening changes a vector in place, and the caller's own are kept for its next call.
  std::vector<Vector> inputs(arguments.begin(), arguments.end());
  std::vector<std::byte*> left;
  if (has_idle_repeats(bound_by(input), inputs[0], states.size())) states = left = drop_repeats(inputs[0], states);
  const auto columns = bound_by(input).readers(inputs.data(), states.size());
  with_accumulator(input, [&](Accumulator& accumulator, Arena& arena) { accumulator.add(columns, states, arena); });
}

void update_one(Vector* arguments, AggregateInputData& input, idx_t count, duckdb::data_ptr_t start, idx_t rows) {
  auto* state = reinterpret_cast<std::byte*>(start);
  if (has_idle_repeats(bound_by(input), *arguments, rows)) {
    return update_states({arguments, count}, input, std::vector(rows, state));
  }
  std::vector<Vector> inputs(arguments, arguments + count);
  const auto columns = bound_by(input).readers(inputs.data(), rows);
  with_accumulator(input,
                   [&](Accumulator& accumulator, Arena& arena) { accumulator.add(columns, rows, state, arena); });
}

void update_each(Vector* arguments, AggregateInputData& input, idx_t count, Vector& states, idx_t rows) {
  if (states.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR) {
    update_one(arguments, input, count, *duckdb::ConstantVector::GetData<duckdb::data_ptr_t>(states), rows);
  } else {
    update_states({arguments, count}, input, states_in(states, rows));
  }
}

void combine_states(Vector& source_vector, Vector& target_vector, AggregateInputData& input, idx_t rows) {
  const Accumulator::States sources = states_in(source_vector, rows);
  const Accumulator::States targets = states_in(target_vector, rows);
  with_accumulator(input, [&](Accumulator& accumulator, Arena& arena) {
    accumulator.merge(sources, targets, input.combine_type == duckdb::AggregateCombineType::ALLOW_DESTRUCTIVE, arena);
  });
}

void finish_states(Vector& state_vector, AggregateInputData& input, Vector& result, idx_t rows, idx_t offset) {
  const Accumulator::States states = states_in(state_vector, rows);
  formats::ColumnWriter writer = writer_of(result, bound_by(input).spec.result);
  with_accumulator(input,
                   [&](Accumulator& accumulator, Arena& /*arena*/) { accumulator.finish(states, writer, offset); });
}

void release_states(Vector& states, AggregateInputData& input, idx_t rows) {
  // After a failure a state may be uninitialised, and after the query its owner may be gone.
  if (!RunningJob::is_in_task() || std::uncaught_exceptions() > 0) return;
  bound_by(input).accumulator->release(states_in(states, rows));
}

/// DuckDB hands no bind data to these two callbacks.
template <std::size_t kWords = Accumulator::kMostStateWords>
void set_state_size(duckdb::AggregateFunction& function, std::size_t words) {
  if constexpr (kWords > 1) {
    if (words < kWords) return set_state_size<kWords - 1>(function, words);
  }
  function.state_size = [](const duckdb::AggregateFunction& /*function*/) -> idx_t { return kWords * sizeof(void*); };
  function.initialize = [](const duckdb::AggregateFunction& /*function*/, duckdb::data_ptr_t state) {
    std::memset(state, 0, kWords * sizeof(void*));
  };
}

}  // namespace

BoundAccumulator::BoundAccumulator(const std::string& spec_text)
    : BoundKernel(spec_text), accumulator(target.overload.accumulator(spec, parameters_in(spec.key))) {}

void BoundAccumulator::specialise(duckdb::AggregateFunction& function) const {
  BoundKernel::specialise(function);
  const Accumulator::Traits traits = accumulator->traits();
  set_state_size(function, traits.state_words);
  if (traits.is_foreign) function.destructor = release_states;
  if (!traits.heeds_order) function.SetOrderDependent(duckdb::AggregateOrderDependent::NOT_ORDER_DEPENDENT);
  if (!traits.heeds_repeats) function.SetDistinctDependent(duckdb::AggregateDistinctDependent::NOT_DISTINCT_DEPENDENT);
}

void drop_idle_repeats(std::span<const duckdb::unique_ptr<duckdb::Expression>> calls) {
  for (const auto& term : calls) {
    auto& call = term->Cast<duckdb::BoundAggregateExpression>();
    if (call.function.name != kAggregateBridge) continue;
    const Accumulator::Traits traits = call.bind_info->Cast<BoundAccumulator>().accumulator->traits();
    if (!traits.heeds_repeats && !traits.heeds_order) call.aggr_type = duckdb::AggregateType::DISTINCT;
  }
}

void register_aggregates(duckdb::ExtensionLoader& loader) {
  duckdb::AggregateFunction function(kAggregateBridge, {duckdb::LogicalType::VARCHAR}, duckdb::LogicalType::ANY,
                                     nullptr, nullptr, update_each, combine_states, finish_states,
                                     duckdb::FunctionNullHandling::SPECIAL_HANDLING, update_one);
  add_binding<BoundAccumulator>(function);
  loader.RegisterFunction(std::move(function));
}

}  // namespace dipper::engine::duck
