#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "tables/kind.h"

namespace dipper::tables {

/// A PARTITION clause whose keys and values have been checked against a table. The scope and the table must outlive the
/// clause. Calls throw Error.
class PartitionClause {
 public:
  PartitionClause(const ReadScope& scope, const catalog::Table& table, const hiveql::PartitionSpec& spec);

  /// The values that `=` gives, by the key's index.
  [[nodiscard]] std::map<std::size_t, Value> fixed() const;
  /// The name of the one partition that the clause names. Every key must have a value.
  [[nodiscard]] std::string name() const;
  /// The partition that `name` gives. The partition must exist.
  [[nodiscard]] catalog::Partition registered() const;
  /// The registered partitions that meet every term with a value.
  [[nodiscard]] std::vector<catalog::Partition> matching() const;

 private:
  struct Term {
    std::size_t key;
    std::string comparison;
    Value value;
  };

  const ReadScope& scope_;
  const catalog::Table& table_;
  std::vector<Field> keys_;
  std::vector<Term> terms_;
  Position position_;
};

}  // namespace dipper::tables
