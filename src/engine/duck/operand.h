#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

#include <optional>
#include <string>
#include <vector>

#include "scan/predicate.h"

namespace dipper::engine::duck {

/// The expression's value if it is a constant other than NULL, and otherwise null.
const duckdb::Value* constant_of(const duckdb::Expression& expression);
/// The path step that a call takes into its first argument. Empty unless the call picks a field, element or map value.
std::optional<scan::Step> step_of(const duckdb::Expression& expression);

/// An expression that only picks one of a topic's values, perhaps through order-preserving casts. Each test method
/// returns the predicate that a record must meet for the test to be true, or to be false if `negated`.
class Operand {
 public:
  static std::optional<Operand> of(const duckdb::Expression& expression, const duckdb::LogicalGet& get,
                                   const scan::Table& table);

  /// Set for the partition, the offset and the timestamp, which are never NULL.
  [[nodiscard]] std::optional<scan::Metadata> metadata() const { return metadata_; }
  [[nodiscard]] bool is_cast() const { return !casts_.empty(); }
  /// An operand that stands for any element of this array.
  [[nodiscard]] Operand element() const { return inside({}); }

  /// `constant` must not be NULL.
  [[nodiscard]] scan::Predicate compare(duckdb::ExpressionType sign, const duckdb::Value& constant,
                                        bool negated = false) const;
  [[nodiscard]] scan::Predicate contains(const std::string& text) const;
  [[nodiscard]] scan::Predicate starts_with(const std::string& text) const;
  [[nodiscard]] scan::Predicate is_null(bool negated) const;

 private:
  Operand(scan::Subject subject, const scan::Table& table);
  [[nodiscard]] Operand inside(scan::Step step) const;
  [[nodiscard]] std::optional<Operand> through_cast(const duckdb::LogicalType& to) const;
  [[nodiscard]] std::optional<Operand> through_call(const duckdb::Expression& call) const;

  [[nodiscard]] const Type& type() const { return subject_.type(*table_); }
  [[nodiscard]] scan::Interval domain() const;
  [[nodiscard]] duckdb::Value value_at(std::int64_t rank) const;
  [[nodiscard]] scan::IntervalSet above(const duckdb::Value& constant, bool or_equal) const;
  [[nodiscard]] scan::Predicate among(scan::IntervalSet ranks) const;
  [[nodiscard]] scan::Predicate text_test(scan::Predicate::Kind kind, const std::string& text) const;

  scan::Subject subject_;
  const scan::Table* table_;
  std::optional<scan::Metadata> metadata_;
  /// The casts' target types, innermost first.
  std::vector<duckdb::LogicalType> casts_;
  /// Whether bytes are read as text, which turns malformed bytes into U+FFFD.
  bool is_repaired_ = false;
};

}  // namespace dipper::engine::duck
