#include "execution/snapshots.h"

#include <utility>

namespace dipper::execution {

std::shared_ptr<lake::Snapshot> Snapshots::at(const std::string& location) {
  lake::Lake& lake = stores_.lake_at(location);
  if (!lakes_.contains(&lake)) lakes_.emplace(&lake, std::make_shared<lake::Snapshot>(lake));
  return lakes_.at(&lake);
}

void Snapshots::release() {
  executor_.connection().finish_statement();
  tables_.clear();
  pipes_.clear();
  const auto snapshots = std::exchange(lakes_, {});
  for (const auto& [lake, snapshot] : snapshots) snapshot->release();
  for (const auto& [lake, snapshot] : snapshots) lake->tidy(context_.notice_once());
}

}  // namespace dipper::execution
