#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "scan/interval_set.h"
#include "scan/subject.h"
#include "scan/table.h"

namespace dipper::scan {

/// A condition that every wanted record meets. The default, an AND of nothing, is always true.
struct Predicate {
  enum class Kind : std::uint8_t {
    And,
    Or,
    /// The partition, offset or timestamp is one of `values`.
    In,
    // The remaining kinds test the values of `subject`. One matching value is enough.
    /// The value's rank is one of `values`.
    Ranks,
    /// The value is one of `texts`, which are sorted.
    Equals,
    /// The value contains, is at least, or is at most the only entry of `texts`.
    Contains,
    AtLeast,
    AtMost,
  };
  Kind kind = Kind::And;
  std::vector<Predicate> children;
  Metadata column = Metadata::Offset;
  IntervalSet values;
  Subject subject;
  std::vector<std::string> texts;

  /// Both functions drop redundant parts, and `any_of` merges the tests of one subject.
  static Predicate all_of(std::vector<Predicate> parts);
  static Predicate any_of(std::vector<Predicate> parts);

  [[nodiscard]] bool is_true() const { return kind == Kind::And && children.empty(); }
  [[nodiscard]] bool has_subject() const { return kind > Kind::In; }
  /// A weaker predicate, in which each test that `keep` rejects counts as true.
  [[nodiscard]] Predicate only(const std::function<bool(const Predicate& test)>& keep) const;
  bool operator==(const Predicate&) const = default;
};

/// The part of a predicate that depends only on a record's key and partition.
Predicate on_keys(const Predicate& predicate, const Table& table);

}  // namespace dipper::scan
