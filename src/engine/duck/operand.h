#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

#include <optional>
#include <string>
#include <vector>

#include "scan/predicate.h"

namespace dipper::engine::duck {

/// Null unless the expression is a constant that is not NULL.
const duckdb::Value* constant_of(const duckdb::Expression& expression);
/// The step that a call takes into its first argument, if it picks a field, an element or a map's value.
std::optional<scan::Step> step_of(const duckdb::Expression& expression);

/// An expression that only picks one of a topic's values, perhaps through casts that keep their order. Its calls give
/// what a record must meet if a test of the expression is true, or with `negated` if it is false.
class Operand {
 public:
  static std::optional<Operand> of(const duckdb::Expression& expression, const duckdb::LogicalGet& get,
                                   const scan::Table& table);

  /// Set for the partition, the offset and the timestamp, which are never NULL.
  [[nodiscard]] std::optional<scan::Metadata> metadata() const { return metadata_; }
  [[nodiscard]] bool is_cast() const { return !casts_.empty(); }
  /// Any of an array's elements.
  [[nodiscard]] Operand element() const { return inside({}); }

  /// The constant is not NULL.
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
  /// The innermost first.
  std::vector<duckdb::LogicalType> casts_;
  /// Whether bytes are read as text, which turns the malformed ones into U+FFFD.
  bool is_repaired_ = false;
};

}  // namespace dipper::engine::duck
