#include "engine/files/parquet/number_range.h"

#include <algorithm>
#include <cmath>

namespace dipper::engine::duck {
namespace {

template <typename Number, typename Test>
idx_t select_numbers(const duckdb::UnifiedVectorFormat& values, bool keeps_nulls, duckdb::SelectionVector& selection,
                     idx_t count, Test passes) {
  const auto* numbers = reinterpret_cast<const Number*>(values.data);
  const duckdb::sel_t* rows = selection.data();
  const duckdb::sel_t* places = values.sel->data();
  const duckdb::validity_t* valid = values.validity.GetData();
  duckdb::SelectionVector kept(count);
  duckdb::sel_t* next = kept.data();
  for (idx_t index = 0; index < count; ++index) {
    const duckdb::sel_t row = rows != nullptr ? rows[index] : index;
    const duckdb::sel_t at = places != nullptr ? places[row] : row;
    const unsigned is_valid = valid != nullptr ? (valid[at / 64] >> (at % 64)) & 1 : 1;
    *next = row;
    next += (is_valid & passes(numbers[at])) | ((is_valid ^ 1) & static_cast<unsigned>(keeps_nulls));
  }
  const idx_t size = next - kept.data();
  if (size < count) selection.Initialize(kept);
  return size;
}

}  // namespace

bool NumberRange::narrow(const duckdb::ConstantFilter& comparison) {
  using enum duckdb::ExpressionType;
  const duckdb::ExpressionType kind = comparison.comparison_type;
  const bool is_strict = kind == COMPARE_LESSTHAN || kind == COMPARE_GREATERTHAN;
  const bool is_upper = kind == COMPARE_LESSTHAN || kind == COMPARE_LESSTHANOREQUALTO;
  if (!is_strict && !is_upper && kind != COMPARE_GREATERTHANOREQUALTO) return false;
  const duckdb::Value& constant = comparison.constant;
  const duckdb::PhysicalType type = constant.type().InternalType();
  if (type == duckdb::PhysicalType::DOUBLE) {
    double bound = constant.GetValueUnsafe<double>();
    if (!std::isfinite(bound)) return false;
    if (is_strict) bound = std::nextafter(bound, is_upper ? -HUGE_VAL : HUGE_VAL);
    is_upper ? highest_ = std::fmin(highest_, bound) : lowest_ = std::fmax(lowest_, bound);
  } else if (type == duckdb::PhysicalType::INT32 || type == duckdb::PhysicalType::INT64) {
    std::int64_t bound = type == duckdb::PhysicalType::INT32 ? constant.GetValueUnsafe<std::int32_t>()
                                                             : constant.GetValueUnsafe<std::int64_t>();
    if (is_strict && __builtin_add_overflow(bound, is_upper ? -1 : 1, &bound)) return false;
    is_upper ? greatest_ = std::min(greatest_, bound) : least_ = std::max(least_, bound);
  } else {
    return false;
  }
  type_ = type;
  return true;
}

idx_t NumberRange::select(const duckdb::UnifiedVectorFormat& values, bool keeps_nulls,
                          duckdb::SelectionVector& selection, idx_t count) const {
  if (type_ == duckdb::PhysicalType::DOUBLE) {
    const auto passes = [lowest = lowest_, highest = highest_, is_open = std::isnan(highest_)](double value) {
      return static_cast<unsigned>(!(value < lowest)) &
             (static_cast<unsigned>(value <= highest) | static_cast<unsigned>(is_open));
    };
    return select_numbers<double>(values, keeps_nulls, selection, count, passes);
  }
  const auto passes = [least = least_, greatest = greatest_](std::int64_t value) {
    return static_cast<unsigned>(value >= least) & static_cast<unsigned>(value <= greatest);
  };
  return type_ == duckdb::PhysicalType::INT32
             ? select_numbers<std::int32_t>(values, keeps_nulls, selection, count, passes)
             : select_numbers<std::int64_t>(values, keeps_nulls, selection, count, passes);
}

}  // namespace dipper::engine::duck
