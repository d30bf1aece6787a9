#include "iceberg/pruner.h"

#include <algorithm>
#include <cmath>

#include "iceberg/values.h"

namespace dipper::iceberg {
namespace {

using Op = Predicate::Op;

bool is_real(const FieldType& type) { return type.id == TypeId::Float || type.id == TypeId::Double; }

/// What is known of one field's values in some rows.
struct Range {
  bool may_have_null = true;
  bool may_have_nan = false;
  /// Whether there may be a value that is neither NULL nor NaN.
  bool may_have_value = true;
  /// NULL if not known. A bound that was truncated is no value of the field, but is still a bound.
  Value lower;
  Value upper;

  static Range of_value(const FieldType& type, const Value& value) {
    const bool is_nan = is_real(type) && !value.is_null() && std::isnan(value.real());
    return {value.is_null(), is_nan, !value.is_null() && !is_nan, value, value};
  }

  static Range of_summary(const FieldType& type, const FieldSummary& summary) {
    // Some writers leave the bounds out although there are values.
    Range range{summary.has_null, is_real(type) && summary.has_nan.value_or(true)};
    range.set_bounds(type, summary.lower, summary.upper);
    return range;
  }

  /// Writers disagree about whether a field in a NULL struct counts as NULL, or at all.
  static Range of_metrics(const FieldType& type, const FieldMetrics* metrics, bool is_column) {
    Range range{.may_have_nan = is_real(type)};
    if (metrics == nullptr) return range;
    range.may_have_null = !is_column || metrics->nulls != 0;
    if (metrics->values && metrics->nulls) {
      const Int128 others = Int128{*metrics->values} - *metrics->nulls;
      range.may_have_nan = range.may_have_nan && others != 0;
      range.may_have_value = others != 0 && others != metrics->nans.value_or(0);
    }
    range.may_have_nan = range.may_have_nan && metrics->nans != 0;
    range.set_bounds(type, metrics->lower, metrics->upper);
    return range;
  }

  void set_bounds(const FieldType& type, const std::optional<std::string>& least,
                  const std::optional<std::string>& greatest) {
    // Java has ordered uuids both as signed numbers and as bytes.
    if (type.id == TypeId::Uuid) return;
    if (least) lower = from_bound(type, *least);
    if (greatest) upper = from_bound(type, *greatest);
    // Older writers let a NaN into the bounds, and then neither of them holds.
    const auto is_nan = [&](const Value& bound) { return of_value(type, bound).may_have_nan; };
    if (is_nan(lower) || is_nan(upper) || (!upper.is_null() && upper < lower)) lower = upper = Value();
  }

  /// Value's order is the predicate's, and NULL comes first in it.
  [[nodiscard]] bool may_pass(const Predicate& test) const {
    if (test.op == Op::IsNull) return may_have_null;
    if (may_have_nan && test.op != Op::In && test.op != Op::Less && test.op != Op::LessOrEqual) return true;
    if (!may_have_value) return false;
    switch (test.op) {
      case Op::In: {
        const auto first = std::ranges::lower_bound(test.values, lower);
        return first != test.values.end() && (upper.is_null() || *first <= upper);
      }
      case Op::NotEqual:
        return lower != test.values[0] || upper != test.values[0];
      case Op::Less:
        return lower < test.values[0];
      case Op::LessOrEqual:
        return lower <= test.values[0];
      case Op::Greater:
        return upper.is_null() || upper > test.values[0];
      case Op::GreaterOrEqual:
        return upper.is_null() || upper >= test.values[0];
      default:
        return true;
    }
  }
};

template <typename RangeOf>
bool may_pass(const Predicate& predicate, const RangeOf& range_of) {
  if (predicate.is_leaf()) return range_of(predicate.field_id).may_pass(predicate);
  const auto passes = [&](const Predicate& part) { return may_pass(part, range_of); };
  return predicate.op == Op::And ? std::ranges::all_of(predicate.parts, passes)
                                 : std::ranges::any_of(predicate.parts, passes);
}

/// The next value in that direction, or the value itself if the type has no next one.
Value stepped(const FieldType& type, const Value& value, int step) {
  if (type.id == TypeId::Decimal) return Value::of_unscaled(value.unscaled() + step);
  if (type.id >= TypeId::String) return value;
  const std::int64_t number = value.integer();
  const bool is_at_end = number == INT64_MIN || number == INT64_MAX || number == INT32_MIN || number == INT32_MAX;
  return is_at_end ? value : Value::of_integer(number + step);
}

/// What a test of a column implies for the partition field at `place`, which is made from that column.
Predicate projected(const Predicate& test, const FieldType& type, const Transform& transform, std::int32_t place) {
  using enum Transform::Kind;
  if (transform.kind == Void || !transform.takes(type)) return {};
  if (transform.kind == Identity || test.values.empty()) return {test.op, place, test.values};
  // Before version 0.11, Java put some times from before 1970 into the partition after their own.
  const auto latest_of = [&](const Value& value) {
    const Value own = transform.apply(type, value);
    return transform.kind >= Year && own.integer() < 0 ? Value::of_integer(own.integer() + 1) : own;
  };
  if (test.op == Op::In) {
    std::vector<Value> values;
    for (const Value& value : test.values) {
      values.insert(values.end(), {transform.apply(type, value), latest_of(value)});
    }
    return Predicate::one_of(place, std::move(values));
  }
  if (test.op == Op::NotEqual || !transform.keeps_order()) return {Op::NotNull, place};
  Value bound = test.values[0];
  if (test.op == Op::Less || test.op == Op::Greater) bound = stepped(type, bound, test.op == Op::Less ? -1 : 1);
  const bool is_upper = test.op == Op::Less || test.op == Op::LessOrEqual;
  Predicate range = is_upper ? Predicate{Op::LessOrEqual, place, {latest_of(bound)}}
                             : Predicate{Op::GreaterOrEqual, place, {transform.apply(type, bound)}};
  if (transform.kind != Truncate || (type.id != TypeId::Int && type.id != TypeId::Long)) return range;
  // Truncating one of the least integers wraps round to one of the greatest, also in a column that was widened since.
  if (range.values[0] > bound) return {};
  std::vector<Value> wrapped{transform.apply({TypeId::Int}, Value::of_integer(INT32_MIN))};
  if (type.id == TypeId::Long) wrapped.push_back(transform.apply(type, Value::of_integer(INT64_MIN)));
  return is_upper ? Predicate::any_of({range, Predicate::one_of(place, std::move(wrapped))}) : range;
}

Predicate projected(const Predicate& predicate, const PartitionSpec& spec,
                    const std::map<std::int32_t, FieldType>& types) {
  std::vector<Predicate> parts;
  for (const Predicate& part : predicate.parts) parts.push_back(projected(part, spec, types));
  for (std::size_t place = 0; predicate.is_leaf() && place < spec.fields.size(); ++place) {
    const PartitionField& field = spec.fields[place];
    if (field.source_id != predicate.field_id) continue;
    parts.push_back(projected(predicate, types.at(field.source_id), field.transform, static_cast<std::int32_t>(place)));
  }
  return predicate.op == Op::Or ? Predicate::any_of(std::move(parts)) : Predicate::all_of(std::move(parts));
}

}  // namespace

Pruner::Pruner(const TableMetadata& table, const Schema& schema, Predicate predicate)
    : predicate_(std::move(predicate)), field_ids_(predicate_.field_ids()) {
  for (const std::int32_t id : field_ids_) {
    const NestedField* field = schema.find(id);
    types_[id] = field != nullptr ? field->type : FieldType();
  }
  for (const NestedField& column : schema.fields) columns_.insert(column.id);
  for (const PartitionSpec& spec : table.specs) {
    projections_[spec.id] = {projected(predicate_, spec, types_), table.partition_types(spec)};
  }
}

bool Pruner::may_match(const Manifest& manifest) const {
  if (!manifest.may_have_live_files()) return false;
  const auto spec = projections_.find(manifest.spec_id);
  if (spec == projections_.end() || manifest.partitions.size() != spec->second.types.size()) return true;
  return may_pass(spec->second.predicate, [&](std::int32_t place) {
    const FieldType& type = spec->second.types[place];
    return type.id == TypeId::Unknown ? Range() : Range::of_summary(type, manifest.partitions[place]);
  });
}

bool Pruner::may_match(std::int32_t spec_id, const PartitionValues& partition) const {
  const auto spec = projections_.find(spec_id);
  if (spec == projections_.end() || partition.size() != spec->second.types.size()) return true;
  return may_pass(spec->second.predicate, [&](std::int32_t place) {
    const FieldType& type = spec->second.types[place];
    return type.id == TypeId::Unknown ? Range() : Range::of_value(type, partition[place]);
  });
}

bool Pruner::may_match(const ContentFile& file) const {
  if (file.records == 0 || !may_match(file.spec_id, file.partition)) return false;
  return file.content != ContentFile::Content::Data || may_pass(predicate_, [&](std::int32_t id) {
           return Range::of_metrics(types_.at(id), file.metrics_of(id), columns_.contains(id));
         });
}

bool may_share_value(const NestedField& field, bool is_column, const ContentFile& left, const ContentFile& right) {
  const Range one = Range::of_metrics(field.type, left.metrics_of(field.id), is_column);
  const Range other = Range::of_metrics(field.type, right.metrics_of(field.id), is_column);
  if ((one.may_have_null && other.may_have_null) || (one.may_have_nan && other.may_have_nan)) return true;
  const auto is_below = [](const Range& low, const Range& high) {
    return !low.upper.is_null() && low.upper < high.lower;
  };
  return one.may_have_value && other.may_have_value && !is_below(one, other) && !is_below(other, one);
}

}  // namespace dipper::iceberg
