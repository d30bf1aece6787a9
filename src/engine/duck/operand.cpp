#include "engine/duck/operand.h"

#include <duckdb/planner/expression/list.hpp>

#include <numeric>

#include "common/strings/text.h"
#include "engine/duck/bridge.h"
#include "engine/duck/functions.h"

namespace dipper::engine::duck {

using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using scan::IntervalSet;
using scan::Metadata;
using scan::Predicate;

namespace {

duckdb::Value decimal_value(std::int64_t unscaled, const Type& type) {
  return formats::storage_width(type) > sizeof unscaled
             ? duckdb::Value::DECIMAL(duckdb::hugeint_t(unscaled), type.precision, type.scale)
             : duckdb::Value::DECIMAL(unscaled, type.precision, type.scale);
}

/// A call's second argument, if that is constant text.
std::optional<std::string> key_argument(const duckdb::Expression& call) {
  const auto& arguments = call.Cast<duckdb::BoundFunctionExpression>().children;
  const duckdb::Value* second = arguments.size() > 1 ? constant_of(*arguments[1]) : nullptr;
  if (second == nullptr || second->type().id() != duckdb::LogicalTypeId::VARCHAR) return std::nullopt;
  return duckdb::StringValue::Get(*second);
}

}  // namespace

std::optional<scan::Step> step_of(const duckdb::Expression& expression) {
  const std::string_view name = function_name(expression);
  if (name == "list_extract") return scan::Step();
  if (name == "map_extract_value") return scan::Step{.key = key_argument(expression)};
  const std::optional<std::string> field = name == "struct_extract" ? key_argument(expression) : std::nullopt;
  const auto index = field && field->starts_with('f') ? parse_number<std::size_t>(field->substr(1)) : std::nullopt;
  return index ? std::optional(scan::Step{*index}) : std::nullopt;
}

const duckdb::Value* constant_of(const duckdb::Expression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) return nullptr;
  const duckdb::Value& value = expression.Cast<duckdb::BoundConstantExpression>().value;
  return value.IsNull() ? nullptr : &value;
}

Operand::Operand(scan::Subject subject, const scan::Table& table) : subject_(std::move(subject)), table_(&table) {
  const std::optional<Metadata> column = table.metadata_at(subject_.column);
  if (column == Metadata::Partition || column == Metadata::Offset || column == Metadata::Timestamp) metadata_ = column;
}

std::optional<Operand> Operand::of(const duckdb::Expression& expression, const duckdb::LogicalGet& get,
                                   const scan::Table& table) {
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
    const std::optional<Operand> inner = of(*expression.Cast<duckdb::BoundCastExpression>().child, get, table);
    return inner ? inner->through_cast(expression.return_type) : std::nullopt;
  }
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION) {
    const auto& arguments = expression.Cast<duckdb::BoundFunctionExpression>().children;
    const std::optional<Operand> inner = arguments.empty() ? std::nullopt : of(*arguments[0], get, table);
    return inner && !inner->is_cast() ? inner->through_call(expression) : std::nullopt;
  }
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) return std::nullopt;
  const auto& reference = expression.Cast<duckdb::BoundColumnRefExpression>();
  if (reference.depth > 0 || reference.binding.table_index != get.table_index) return std::nullopt;
  const std::size_t column = get.GetColumnIds()[reference.binding.column_index].GetPrimaryIndex();
  if (column >= table.columns().size() || column == table.index_of(Metadata::Error)) return std::nullopt;
  return Operand({column}, table);
}

Operand Operand::inside(scan::Step step) const {
  Operand part = *this;
  part.subject_.path.push_back(std::move(step));
  return part;
}

std::optional<Operand> Operand::through_cast(const duckdb::LogicalType& to) const {
  const duckdb::LogicalType from = is_cast() ? casts_.back() : logical_type(type());
  const bool is_decimal = from.id() == duckdb::LogicalTypeId::DECIMAL;
  // A FLOAT has the rank of the same DOUBLE.
  if (type().kind == Kind::Float && to.id() == duckdb::LogicalTypeId::DOUBLE) return *this;
  const bool keeps_order =
      (type().is_integer() && from.IsIntegral() && to.IsNumeric()) || (is_decimal && to.id() == from.id());
  if (!keeps_order) return std::nullopt;
  for (const std::int64_t end : {domain().low, domain().high}) {
    if (duckdb::Value value = value_at(end); !value.DefaultTryCastAs(to)) return std::nullopt;
  }
  Operand cast = *this;
  cast.casts_.push_back(to);
  return cast;
}

std::optional<Operand> Operand::through_call(const duckdb::Expression& call) const {
  const std::string_view name = function_name(call);
  const KernelSpec* kernel = kernel_of(call);

  if (const auto step = type().kind != Kind::Union ? step_of(call) : std::nullopt) return inside(*step);
  if (name == "kafka_header" && subject_ == scan::Subject{table_->index_of(Metadata::Headers)}) {
    return Operand(scan::Subject::headers(*table_, key_argument(call)), *table_);
  }
  if (name == "encode" && kernel == nullptr) return *this;
  if (!is_bytes_as_text(call)) return std::nullopt;
  Operand text = *this;
  text.is_repaired_ = true;
  return text;
}

/// The ranks of an exact number.
scan::Interval Operand::domain() const {
  const auto either_way = [](Int128 most) {
    return most < INT64_MAX ? scan::Interval{-static_cast<std::int64_t>(most), static_cast<std::int64_t>(most)}
                            : scan::Interval{};
  };
  if (metadata_ == Metadata::Partition) return {0, INT32_MAX};
  if (metadata_ == Metadata::Offset) return {0, INT64_MAX};
  if (type().kind == Kind::Decimal) return either_way(power_of_ten(type().precision) - 1);
  const int spare_bits = 64 - (8 * static_cast<int>(formats::storage_width(type())));
  return {INT64_MIN >> spare_bits, INT64_MAX >> spare_bits};
}

/// As the expression gives it.
duckdb::Value Operand::value_at(std::int64_t rank) const {
  duckdb::Value value =
      type().kind == Kind::Decimal ? decimal_value(rank, type()) : duckdb::Value::Numeric(logical_type(type()), rank);
  for (const duckdb::LogicalType& cast : casts_) value = value.DefaultCastAs(cast);
  return value;
}

/// The ranks whose values lie above the constant, or also equal it. A search needs no rule for each cast's rounding.
IntervalSet Operand::above(const duckdb::Value& constant, bool or_equal) const {
  const auto from = [&](std::int64_t rank) {
    return or_equal ? IntervalSet({{rank, INT64_MAX}}) : IntervalSet({{INT64_MIN, rank}}).complement();
  };
  if (type().is_floating()) return from(scan::rank_of(constant.GetValue<double>()));
  if (type().kind == Kind::Date) return from(duckdb::DateValue::Get(constant).days);
  if (type().is_time()) return from(duckdb::TimestampValue::Get(constant).value);
  const bool is_plain = type().kind != Kind::Decimal && (!is_cast() || casts_.back().IsIntegral());
  if (is_plain && constant.type().id() != duckdb::LogicalTypeId::HUGEINT) {
    return from(constant.GetValue<std::int64_t>());
  }
  const auto passes = [&](std::int64_t rank) {
    const duckdb::Value value = value_at(rank);
    return or_equal ? value >= constant : value > constant;
  };
  auto [low, high] = domain();
  if (!passes(high)) return {};
  while (low < high) {
    const std::int64_t middle = std::midpoint(low, high);
    if (passes(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return IntervalSet({{low, INT64_MAX}});
}

Predicate Operand::among(IntervalSet ranks) const {
  if (metadata_) return {Predicate::Kind::In, {}, *metadata_, std::move(ranks)};
  if (type().kind == Kind::Decimal && domain() == scan::Interval{}) {
    // The ends also stand for all the values beyond them.
    std::vector<scan::Interval> intervals = ranks.intervals();
    intervals.insert(intervals.end(), {{INT64_MIN, INT64_MIN}, {INT64_MAX, INT64_MAX}});
    ranks = IntervalSet(std::move(intervals));
  }
  return {.kind = Predicate::Kind::Ranks, .values = std::move(ranks), .subject = subject_};
}

Predicate Operand::text_test(Predicate::Kind kind, const std::string& text) const {
  const bool is_order = kind == Predicate::Kind::AtLeast || kind == Predicate::Kind::AtMost;
  if (!scan::is_bytes(type()) || (is_repaired_ && (is_order || text.find("\uFFFD") != std::string::npos))) return {};
  return {.kind = kind, .subject = subject_, .texts = {text}};
}

Predicate Operand::compare(ExpressionType sign, const duckdb::Value& constant, bool negated) const {
  if (sign == ExpressionType::COMPARE_DISTINCT_FROM || sign == ExpressionType::COMPARE_NOT_DISTINCT_FROM) {
    negated = negated != (sign == ExpressionType::COMPARE_DISTINCT_FROM);
    if (negated && !metadata_) return {};
    sign = ExpressionType::COMPARE_EQUAL;
  }
  if (negated) sign = duckdb::NegateComparisonExpression(sign);
  const bool below = sign == ExpressionType::COMPARE_LESSTHAN || sign == ExpressionType::COMPARE_LESSTHANOREQUALTO;
  const bool is_equality = sign == ExpressionType::COMPARE_EQUAL || sign == ExpressionType::COMPARE_NOTEQUAL;
  if (type().is_nested() || type().is_void()) return {};
  if (scan::is_bytes(type())) {
    if (sign == ExpressionType::COMPARE_NOTEQUAL) return {};
    const Predicate::Kind order = below ? Predicate::Kind::AtMost : Predicate::Kind::AtLeast;
    return text_test(is_equality ? Predicate::Kind::Equals : order, duckdb::StringValue::Get(constant));
  }
  const bool from_equal =
      sign == ExpressionType::COMPARE_GREATERTHANOREQUALTO || sign == ExpressionType::COMPARE_LESSTHAN;
  const IntervalSet ranks =
      is_equality ? above(constant, true).intersect(above(constant, false).complement()) : above(constant, from_equal);
  return among(below || sign == ExpressionType::COMPARE_NOTEQUAL ? ranks.complement() : ranks);
}

Predicate Operand::contains(const std::string& text) const {
  return text.empty() ? Predicate() : text_test(Predicate::Kind::Contains, text);
}

Predicate Operand::starts_with(const std::string& text) const {
  if (text.empty()) return {};
  // No text has that byte.
  return Predicate::all_of(
      {contains(text), text_test(Predicate::Kind::AtLeast, text), text_test(Predicate::Kind::AtMost, text + '\xFF')});
}

Predicate Operand::is_null(bool negated) const {
  return metadata_ ? among(negated ? IntervalSet::all() : IntervalSet()) : Predicate();
}

}  // namespace dipper::engine::duck
