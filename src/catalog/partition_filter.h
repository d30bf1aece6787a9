#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace dipper::catalog {

/// A test of a partition's keys. As it is made, all pass it.
struct KeyTest {
  enum class Operator : std::uint8_t { And, Or, Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, Like };
  enum class Order : std::uint8_t { Text, Integer, Date };

  /// Takes the keys' values as a folder spells them, unescaped. One that it cannot read passes.
  [[nodiscard]] bool passes(std::span<const std::string> values) const;

  Operator op = Operator::And;
  /// For And and Or.
  std::vector<KeyTest> parts;
  std::size_t key = 0;
  Order order = Order::Text;
  /// For Like, `.*` stands for any text.
  std::string value;
};

/// What is known of the partitions that a statement wants. A catalog may use either member, and may give others too.
struct PartitionFilter {
  /// How their names begin.
  std::string prefix;
  KeyTest test;
};

}  // namespace dipper::catalog
