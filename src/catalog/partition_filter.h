#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace dipper::catalog {

/// A predicate on a partition's keys. Every partition passes a default-constructed test.
struct KeyTest {
  enum class Operator : std::uint8_t { And, Or, Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, Like };
  enum class Order : std::uint8_t { Text, Integer, Date };

  /// `values` are the keys' values as the folder name spells them, unescaped. A value that cannot be parsed passes.
  [[nodiscard]] bool passes(std::span<const std::string> values) const;

  Operator op = Operator::And;
  /// The operands of And and Or.
  std::vector<KeyTest> parts;
  std::size_t key = 0;
  Order order = Order::Text;
  /// For Like, `.*` stands for any text.
  std::string value;
};

/// Describes the partitions that a statement needs. A catalog may use either member, and may return extra partitions.
struct PartitionFilter {
  /// The common prefix of the partitions' names.
  std::string prefix;
  KeyTest test;
};

}  // namespace dipper::catalog
