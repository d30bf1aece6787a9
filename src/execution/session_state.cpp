#include "execution/session_state.h"

namespace dipper::execution {

SessionConfig SessionState::config() const {
  const std::scoped_lock lock(mutex_);
  return config_;
}

void SessionState::change(const std::function<void(SessionConfig&)>& edit) {
  const std::scoped_lock lock(mutex_);
  edit(config_);
}

TemporaryTables* SessionState::temporary_tables() const {
  const std::scoped_lock lock(mutex_);
  return temporary_.get();
}

TemporaryTables& SessionState::make_temporary_tables(const std::filesystem::path& parent) {
  const std::scoped_lock lock(mutex_);
  if (!temporary_) temporary_ = std::make_unique<TemporaryTables>(parent);
  return *temporary_;
}

bool SessionState::is_new(const std::string& notice) {
  const std::scoped_lock lock(mutex_);
  return noticed_.insert(notice).second;
}

void SessionState::note_skipped(std::map<std::string, std::int64_t> skipped) {
  const std::scoped_lock lock(mutex_);
  skipped.merge(last_skipped_);
  last_skipped_ = std::move(skipped);
}

std::optional<std::int64_t> SessionState::last_skipped(const std::string& folder) const {
  const std::scoped_lock lock(mutex_);
  const auto found = last_skipped_.find(folder);
  return found == last_skipped_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace dipper::execution
