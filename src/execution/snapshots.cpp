#include "execution/snapshots.h"

#include <utility>

namespace dipper::execution {

std::shared_ptr<lake::Snapshot> Snapshots::at(const std::string& location) {
  lake::Lake& lake = stores_.lake_at(location);
  if (!lakes_.contains(&lake)) lakes_.emplace(&lake, std::make_shared<lake::Snapshot>(lake));
  const std::shared_ptr<lake::Snapshot>& snapshot = lakes_.at(&lake);
  const bool is_covered = snapshot->lease().can_cover(location) || locked_.contains(location);
  snapshot->lease().add(location);
  if (is_covered || lake.log().commits().version() == snapshot->version()) return snapshot;
  may_narrow_ = false;
  throw Error(ErrorCode::Conflict, "a table changed before the statement came to read it", Hint{"run it again"});
}

void Snapshots::narrow() {
  if (!may_narrow_) return;
  for (const auto& [lake, snapshot] : lakes_) snapshot->lease().narrow();
}

void Snapshots::release() {
  executor_.connection().finish_statement();
  tables_.clear();
  mixed_tables_.clear();
  paths_.clear();
  pipes_.clear();
  locked_.clear();
  stores_.forget_iceberg_metadata();
  const auto snapshots = std::exchange(lakes_, {});
  for (const auto& [lake, snapshot] : snapshots) snapshot->lease().release();
  for (const auto& [lake, snapshot] : snapshots) lake->tidy(context_.notice_once(), snapshot->lease().stores());
}

}  // namespace dipper::execution
