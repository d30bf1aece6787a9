#include "scan/recall.h"

#include <algorithm>

namespace dipper::scan {
namespace {

class UnknownTimes final : public TimeIndex {
 public:
  std::int64_t start_of(std::int32_t /*partition*/, std::int64_t /*time*/) override { return 0; }
  std::optional<std::int64_t> end_before(std::int32_t /*partition*/, std::int64_t /*time*/) override { return {}; }
};

/// Whether a record in a partition that is added to these could meet the predicate.
bool admits_more(const Predicate& node, std::int64_t partitions) {
  const auto admits = [&](const Predicate& child) { return admits_more(child, partitions); };
  if (node.kind == Predicate::Kind::And) return std::ranges::all_of(node.children, admits);
  if (node.kind == Predicate::Kind::Or) return std::ranges::any_of(node.children, admits);
  return node.has_subject() || node.column != Metadata::Partition || node.values.meets({partitions, INT64_MAX});
}

}  // namespace

std::optional<Plan> recalled_plan(std::shared_ptr<const Table> table, const Predicate& predicate, Context& context) {
  if (!table->prunes() || context.has_snapshot(*table)) return std::nullopt;
  const std::shared_ptr<const kafka::Cluster::Logs> last = context.cluster(*table)->recall(table->topic());
  if (!last || admits_more(predicate, std::ssize(last->offsets))) return std::nullopt;
  std::vector<kafka::Split> endless = last->offsets;
  for (kafka::Split& log : endless) log.offsets = {0, INT64_MAX};
  UnknownTimes times;
  std::vector<kafka::Split> wanted = prune(endless, predicate, times);
  // Only a fetch shows that the topic is still there.
  if (wanted.empty() || !without(wanted, last->offsets).empty()) return std::nullopt;
  return Plan{std::move(table), {last->info, last->offsets}, std::move(wanted), predicate};
}

bool is_recalled(const Table& table, Context& context) {
  return context.cluster(table)->recall(table.topic()) != nullptr;
}

}  // namespace dipper::scan
