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
    // The others say that the subject has a value...
    /// whose rank is one of `values`;
    Ranks,
    /// that is one of `texts`, which are sorted;
    Equals,
    /// or that compares so with the one text.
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

  /// These leave out what makes no difference, and `any_of` merges the tests of one subject.
  static Predicate all_of(std::vector<Predicate> parts);
  static Predicate any_of(std::vector<Predicate> parts);

  [[nodiscard]] bool is_true() const { return kind == Kind::And && children.empty(); }
  [[nodiscard]] bool has_subject() const { return kind > Kind::In; }
  /// A weaker condition, in which the tests that `keep` refuses count as true.
  [[nodiscard]] Predicate only(const std::function<bool(const Predicate& test)>& keep) const;
  bool operator==(const Predicate&) const = default;
};

/// What a predicate says about a record's key and partition alone.
Predicate on_keys(const Predicate& predicate, const Table& table);

}  // namespace dipper::scan
