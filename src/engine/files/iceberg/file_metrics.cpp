#include "engine/files/iceberg/file_metrics.h"

#include <algorithm>
#include <cmath>

#include "iceberg/values.h"

namespace dipper::engine::duck {
namespace {

bool holds_reals(const iceberg::Leaf& leaf) {
  return leaf.field->type.id == iceberg::TypeId::Float || leaf.field->type.id == iceberg::TypeId::Double;
}

template <typename Real>
RealMetrics measure_reals(duckdb::Vector& flat, std::size_t count) {
  const Real* numbers = duckdb::FlatVector::GetData<Real>(flat);
  const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(flat);
  RealMetrics found;
  for (std::size_t row = 0; row < count; ++row) {
    if (!validity.RowIsValid(row)) continue;
    // No comparison holds for NaN, so it changes neither bound.
    found.nans += std::isnan(numbers[row]) ? 1 : 0;
    found.least = std::min<double>(found.least, numbers[row]);
    found.greatest = std::max<double>(found.greatest, numbers[row]);
  }
  return found;
}

/// A value in Parquet's plain encoding, which differs from a bound's only for a decimal that an integer holds.
Value plain_value(const iceberg::FieldType& type, const std::string& bytes) {
  if (type.id != iceberg::TypeId::Decimal || bytes.size() > sizeof(std::int64_t)) {
    return iceberg::from_bound(type, bytes);
  }
  return Value::of_unscaled(iceberg::from_bound({iceberg::TypeId::Long}, bytes).integer());
}

/// Sets no bounds unless each row group that has a value has them.
void take_footer_bounds(iceberg::FieldMetrics& metrics, const iceberg::Leaf& leaf, std::size_t index,
                        std::span<const WrittenGroup> groups) {
  Value least;
  Value greatest;
  for (const WrittenGroup& group : groups) {
    const WrittenGroup::Column& column = group.columns[index];
    if (column.nulls == column.values) continue;
    if (!column.least || !column.greatest) return;
    const Value low = plain_value(leaf.field->type, *column.least);
    if (least.is_null() || low < least) least = low;
    greatest = std::max(greatest, plain_value(leaf.field->type, *column.greatest));
  }
  if (!least.is_null()) leaf.set_bounds(metrics, least, greatest);
}

}  // namespace

RealMetrics RealMetrics::of(const iceberg::Leaf& leaf, duckdb::ColumnDataCollection& rows) {
  RealMetrics all;
  if (!holds_reals(leaf) || !leaf.has_counts()) return all;
  for (duckdb::DataChunk& chunk : rows.Chunks({leaf.place[0]})) {
    duckdb::Vector* vector = chunk.data.data();
    for (const std::size_t part : std::span(leaf.place).subspan(1)) {
      vector = duckdb::StructVector::GetEntries(*vector)[part].get();
    }
    all.add(leaf.field->type.id == iceberg::TypeId::Float ? measure_reals<float>(*vector, chunk.size())
                                                          : measure_reals<double>(*vector, chunk.size()));
  }
  return all;
}

void RealMetrics::add(const RealMetrics& more) {
  *this = {nans + more.nans, std::min(least, more.least), std::max(greatest, more.greatest)};
}

void describe_file(iceberg::ContentFile& file, std::span<const iceberg::Leaf> leaves,
                   std::span<const WrittenGroup> groups, std::span<const RealMetrics> reals) {
  for (const WrittenGroup& group : groups) {
    file.records += group.rows;
    file.split_offsets.push_back(group.offset);
  }
  for (std::size_t index = 0; index < leaves.size(); ++index) {
    const iceberg::Leaf& leaf = leaves[index];
    if (leaf.mode == iceberg::Leaf::Mode::None) continue;
    iceberg::FieldMetrics& metrics = file.metrics.emplace_back(iceberg::FieldMetrics{leaf.field->id, 0});
    for (const WrittenGroup& group : groups) *metrics.bytes += group.columns[index].bytes;
    if (!leaf.has_counts()) continue;
    metrics.values = file.records;
    metrics.nulls = 0;
    for (const WrittenGroup& group : groups) {
      const std::optional<std::int64_t>& nulls = group.columns[index].nulls;
      metrics.nulls = metrics.nulls && nulls ? std::optional(*metrics.nulls + *nulls) : std::nullopt;
    }
    if (!holds_reals(leaf)) {
      take_footer_bounds(metrics, leaf, index, groups);
      continue;
    }
    const RealMetrics& real = reals[index];
    metrics.nans = real.nans;
    if (real.least <= real.greatest) {
      leaf.set_bounds(metrics, Value::of_real(real.least), Value::of_real(real.greatest));
    }
  }
  std::ranges::sort(file.metrics, {}, &iceberg::FieldMetrics::field_id);
}

}  // namespace dipper::engine::duck
