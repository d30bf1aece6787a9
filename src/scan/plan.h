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

/// Some offsets of a topic, which need not fit in memory. Thread-safe.
class OffsetList {
 public:
  virtual ~OffsetList() = default;
  /// A partition's first few from `offset` on, in order. Empty if there are none.
  [[nodiscard]] virtual std::vector<std::int64_t> from(std::int32_t partition, std::int64_t offset) const = 0;
};

/// What one scan reads. It holds no connection, so it can be copied, compared and sent to another process.
struct Plan {
  std::shared_ptr<const Table> table;
  /// The topic when the ranges were chosen.
  Snapshot snapshot;
  /// Disjoint, and ordered by partition and offset.
  std::vector<kafka::Split> ranges;
  /// The scan may leave out any record that fails this.
  Predicate filter;
  /// Whether the reader must learn nothing of the columns that the query leaves out.
  bool is_guarded = false;
  /// All that the query reads of some nested columns. Their other fields are NULL, and are not judged.
  std::vector<Subject> leaves;

  // These stay in the process that made them.
  std::vector<std::shared_ptr<const Index>> indexes;
  /// By the index's name.
  std::map<std::string, IndexUse> index_uses;
  /// Under `dipper.latest.per.key`, the offset of each key's last record. It is set when the scan starts.
  std::shared_ptr<const OffsetList> latest;

  static Plan whole(std::shared_ptr<const Table> table, const Snapshot& snapshot);
  /// Adds to the filter, and drops ranges that cannot hold a record that meets it.
  void narrow(const Predicate& predicate, Context& context);
  /// The scan that sees every record which can replace one that this plan wants.
  [[nodiscard]] Plan of_successors(Context& context) const;
};

}  // namespace dipper::scan
