#include "engine/duck/group_dictionary.h"

#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>

#include <array>
#include <bit>
#include <cstring>

namespace dipper::engine::duck {
namespace {

using duckdb::string_t;

class DictionaryEncoder final : public duckdb::FunctionLocalState {
 public:
  /// False if the texts are too many to be worth it.
  bool encode(duckdb::Vector& input, std::size_t rows, duckdb::Vector& result) {
    constexpr std::size_t kRestingChunks = 256;
    if (input.GetVectorType() != duckdb::VectorType::FLAT_VECTOR || rows < 4 * kMostTexts) return false;
    if (resting_for_ > 0) {
      --resting_for_;
      return false;
    }
    const auto* const texts = duckdb::FlatVector::GetData<string_t>(input);
    const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(input);
    duckdb::Vector dictionary(duckdb::LogicalType::VARCHAR, kMostTexts);
    auto* const entries = duckdb::FlatVector::GetData<string_t>(dictionary);
    duckdb::FlatVector::SetNull(dictionary, kNull, true);
    std::size_t size = 1;
    duckdb::SelectionVector codes(rows);
    table_.fill(kNull);
    for (std::size_t row = 0; row < rows; ++row) {
      std::uint8_t code = kNull;
      if (validity.RowIsValid(row)) {
        std::size_t place = place_of(texts[row]);
        while (table_[place] != kNull && !(entries[table_[place]] == texts[row])) place = (place + 1) % table_.size();
        if (table_[place] == kNull) [[unlikely]] {
          if (size == kMostTexts) {
            resting_for_ = kRestingChunks;
            return false;
          }
          entries[size] = texts[row];
          table_[place] = size++;
        }
        code = table_[place];
      }
      codes.set_index(row, code);
    }
    duckdb::StringVector::AddHeapReference(dictionary, input);
    result.Dictionary(dictionary, size, codes, rows);
    return true;
  }

 private:
  static constexpr std::size_t kMostTexts = 128;
  /// Its code also marks a free place in the table.
  static constexpr std::uint8_t kNull = 0;
  static constexpr int kTableBits = 11;

  /// From the size, the first four bytes and the last eight.
  static std::size_t place_of(const string_t& text) {
    auto words = std::bit_cast<std::array<std::uint64_t, 2>>(text);
    if (!text.IsInlined()) std::memcpy(&words[1], text.GetData() + text.GetSize() - sizeof words[1], sizeof words[1]);
    constexpr std::uint64_t kOdd = 0x9E37'79B9'7F4A'7C15;
    return ((std::rotl(words[0] * kOdd, 32) ^ words[1]) * kOdd) >> (64 - kTableBits);
  }

  std::array<std::uint8_t, std::size_t{1} << kTableBits> table_{};
  std::size_t resting_for_ = 0;
};

duckdb::ScalarFunction as_dictionary() {
  duckdb::ScalarFunction function(
      "as_dictionary", {duckdb::LogicalType::VARCHAR}, duckdb::LogicalType::VARCHAR,
      [](duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
        auto& encoder = duckdb::ExecuteFunctionState::GetFunctionState(state)->Cast<DictionaryEncoder>();
        if (!encoder.encode(arguments.data[0], arguments.size(), result)) result.Reference(arguments.data[0]);
      });
  function.stability = duckdb::FunctionStability::VOLATILE;
  function.null_handling = duckdb::FunctionNullHandling::SPECIAL_HANDLING;
  function.init_local_state = [](duckdb::ExpressionState& /*state*/, const duckdb::BoundFunctionExpression& /*call*/,
                                 duckdb::FunctionData* /*data*/) -> duckdb::unique_ptr<duckdb::FunctionLocalState> {
    return duckdb::make_uniq<DictionaryEncoder>();
  };
  return function;
}

}  // namespace

void add_group_dictionaries(duckdb::LogicalOperator& step) {
  for (const auto& child : step.children) add_group_dictionaries(*child);
  if (step.type != duckdb::LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) return;
  auto& groups = step.Cast<duckdb::LogicalAggregate>().groups;
  if (groups.size() != 1 || groups[0]->return_type != duckdb::LogicalType::VARCHAR) return;
  duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> key;
  key.push_back(std::move(groups[0]));
  groups[0] = duckdb::make_uniq<duckdb::BoundFunctionExpression>(duckdb::LogicalType::VARCHAR, as_dictionary(),
                                                                 std::move(key), nullptr);
}

}  // namespace dipper::engine::duck
