#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "scan/context.h"
#include "scan/index/index.h"
#include "scan/pruning.h"
#include "scan/table.h"

namespace dipper::scan {

/// A list of a topic's offsets, which need not fit in memory. Thread-safe.
class OffsetList {
 public:
  virtual ~OffsetList() = default;
  /// The partition's first few listed offsets at or after `offset`, in order. Empty if there are none.
  [[nodiscard]] virtual std::vector<std::int64_t> from(std::int32_t partition, std::int64_t offset) const = 0;
};

/// What one scan reads. A plan holds no connection, so it can be copied, compared and sent to another process.
struct Plan {
  std::shared_ptr<const Table> table;
  /// The topic's state when the ranges were chosen.
  Snapshot snapshot;
  /// Disjoint, and ordered by partition and offset.
  std::vector<kafka::Split> ranges;
  /// The scan may leave out any record that fails this predicate.
  Predicate filter;
  /// Whether the table's policy hides data, so that the user must learn nothing of the columns that the query omits.
  bool is_guarded = false;
  /// The only parts that the query reads of some nested columns. The other fields are NULL, and are not checked.
  std::vector<Subject> leaves;

  // The members below are not sent to other processes.
  std::vector<std::shared_ptr<const Index>> indexes;
  /// How each index was used, by index name.
  std::map<std::string, IndexUse> index_uses;
  /// Under `dipper.latest.per.key`, the offset of each key's last record. Set when the scan starts.
  std::shared_ptr<const OffsetList> latest;

  static Plan whole(std::shared_ptr<const Table> table, const Snapshot& snapshot);
  /// Adds the predicate to `filter`, and drops the ranges in which no record can meet the predicate.
  void narrow(const Predicate& predicate, Context& context);
  /// A plan that reads every record that could replace a record which this plan needs.
  [[nodiscard]] Plan of_successors(Context& context) const;
};

}  // namespace dipper::scan
