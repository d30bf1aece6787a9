#pragma once

#include <memory>
#include <optional>

#include "scan/plan.h"

/// Spares a scan the requests for a snapshot where an earlier statement's snapshot leads to the same records.
namespace dipper::scan {

/// A plan by the topic's last snapshot, if the predicate names only partitions and offsets that lay within it. No later
/// record can then match. The records may be gone, though, and then the scan fails as if they went while it ran. Empty
/// also if the statement has a snapshot of its own.
std::optional<Plan> recalled_plan(std::shared_ptr<const Table> table, const Predicate& predicate, Context& context);

/// False once a reader has found that the topic is not as its last snapshot says.
bool is_recalled(const Table& table, Context& context);

}  // namespace dipper::scan
