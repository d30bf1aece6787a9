#include "session/workspace.h"

namespace dipper::session {

Preferences Workspace::preferences() const {
  const std::scoped_lock lock(mutex_);
  return preferences_;
}

void Workspace::change(const std::function<void(Preferences&)>& edit) {
  const std::scoped_lock lock(mutex_);
  edit(preferences_);
}

Scratch* Workspace::scratch() const {
  const std::scoped_lock lock(mutex_);
  return scratch_.get();
}

Scratch& Workspace::make_scratch(const std::filesystem::path& parent) {
  const std::scoped_lock lock(mutex_);
  if (!scratch_) scratch_ = std::make_unique<Scratch>(parent);
  return *scratch_;
}

bool Workspace::is_new(const std::string& notice) {
  const std::scoped_lock lock(mutex_);
  return noticed_.insert(notice).second;
}

void Workspace::note_skipped(std::map<std::string, std::int64_t> skipped) {
  const std::scoped_lock lock(mutex_);
  skipped.merge(last_skipped_);
  last_skipped_ = std::move(skipped);
}

std::optional<std::int64_t> Workspace::last_skipped(const std::string& folder) const {
  const std::scoped_lock lock(mutex_);
  const auto found = last_skipped_.find(folder);
  return found == last_skipped_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace dipper::session
