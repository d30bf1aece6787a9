#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/types/value.h"
#include "iceberg/schema.h"

namespace dipper::iceberg {

/// A condition on rows, by field ids. As in SQL, no comparison holds for NULL, NaN is the greatest number, and -0.0
/// equals 0.0. The default predicate holds for every row.
struct Predicate {
  enum class Op : std::uint8_t { And, Or, IsNull, NotNull, In, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual };

  Op op = Op::And;
  /// A primitive field outside lists and maps.
  std::int32_t field_id = 0;
  /// One value for a comparison, and sorted values for `In`. They are as in values.h, and none is NULL or NaN.
  std::vector<Value> values;
  std::vector<Predicate> parts;

  /// Both flatten their parts, and leave out those that change nothing.
  static Predicate all_of(std::vector<Predicate> parts);
  static Predicate any_of(std::vector<Predicate> parts);
  static Predicate one_of(std::int32_t field_id, std::vector<Value> values);

  [[nodiscard]] bool is_always_true() const { return op == Op::And && parts.empty(); }
  [[nodiscard]] bool is_leaf() const { return op != Op::And && op != Op::Or; }
  [[nodiscard]] std::set<std::int32_t> field_ids() const;
  /// Whether every condition that `other` joins by AND is also one of this predicate's.
  [[nodiscard]] bool includes(const Predicate& other) const;

  /// The bytes are for another process of the same version. The schema must have the predicate's fields.
  [[nodiscard]] std::string save(const Schema& schema) const;
  static Predicate load(std::string_view bytes, const Schema& schema);

  bool operator==(const Predicate&) const = default;
};

}  // namespace dipper::iceberg
