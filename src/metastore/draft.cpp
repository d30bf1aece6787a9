#include "metastore/draft.h"

#include <algorithm>

namespace dipper::metastore {

Draft::Change& Draft::change_of(const catalog::Table& found) {
  const auto known = std::ranges::find(entry_.changes, found.id, [](const Change& each) { return each.before.id; });
  return known != entry_.changes.end() ? *known : entry_.changes.emplace_back(Change::Action::Keep, found, found);
}

void Draft::alter(const catalog::Table& found, const catalog::Table& after) {
  Change& change = change_of(found);
  change.after = after;
  if (change.action == Change::Action::Keep) change.action = Change::Action::Alter;
}

void Draft::set_partition(const catalog::Table& found, const std::string& name,
                          std::optional<catalog::Partition> partition) {
  change_of(found);
  partitions_[found.id][name] = std::move(partition);
}

catalog::OutboxEntry Draft::entry() const {
  catalog::OutboxEntry whole = entry_;
  for (Change& change : whole.changes) {
    if (!partitions_.contains(change.before.id)) continue;
    for (const auto& [name, partition] : partitions_.at(change.before.id)) {
      partition ? change.put.push_back(*partition) : change.removed.push_back(name);
    }
  }
  return whole;
}

}  // namespace dipper::metastore
