#include "scan/plan.h"

#include <algorithm>
#include <utility>

#include "scan/broker_time_index.h"
#include "settings/topics.h"

namespace dipper::scan {
namespace {

std::vector<kafka::Split> pruned_ranges(const Plan& plan, const Predicate& predicate, Context& context) {
  BrokerTimeIndex times(context.cluster(*plan.table), plan.snapshot, context.cancellation());
  while (true) {
    try {
      return prune(plan.ranges, predicate, times);
    } catch (const Error& error) {
      if (!context.waits_out(error, *plan.table)) throw;
    }
  }
}

}  // namespace

Plan Plan::whole(std::shared_ptr<const Table> table, const Snapshot& snapshot) {
  Plan plan{std::move(table), snapshot, snapshot.logs};
  std::erase_if(plan.ranges, [](const kafka::Split& range) { return range.offsets.empty(); });
  return plan;
}

void Plan::narrow(const Predicate& predicate, Context& context) {
  if (!table->prunes() || predicate.is_true() || predicate == filter) return;
  filter = Predicate::all_of({std::move(filter), predicate});
  ranges = pruned_ranges(*this, predicate, context);
  for (const std::shared_ptr<const Index>& index : indexes) {
    const std::optional<IndexUse> use = narrow_by_index(*index, *table, snapshot, predicate, ranges, context);
    if (!use) continue;
    context.count_skipped(index->folder, use->skipped);
    if (const auto [earlier, is_first] = index_uses.emplace(index->name, *use); !is_first) {
      earlier->second.skipped += use->skipped;
    }
  }
}

Plan Plan::of_successors(Context& context) const {
  Definition every_record = table->definition();
  every_record.properties.erase(settings::kLatestPerKey.key);
  every_record.properties[settings::kBadRecords.key] = "null";
  Plan plan{.table = std::make_shared<Table>(std::move(every_record), ignore_notice, context.cancellation()),
            .snapshot = snapshot,
            .indexes = indexes};
  for (const auto& [partition, log] : snapshot.logs) {
    const auto first = std::ranges::lower_bound(ranges, partition, {}, &kafka::Split::partition);
    if (first != ranges.end() && first->partition == partition) {
      plan.ranges.push_back({partition, {first->offsets.begin, log.end}});
    }
  }
  plan.narrow(on_keys(filter, *table), context);
  return plan;
}

}  // namespace dipper::scan
