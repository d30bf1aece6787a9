#include "lake/lease.h"

#include <algorithm>

#include "lake/lake.h"
#include "storage/path.h"

namespace dipper::lake {
namespace {

// Each name has a range of the lock file, with a byte for each version. Names that share one only delay a clean-up.
constexpr std::int64_t kRangesBegin = std::int64_t{1} << 62;
constexpr std::int64_t kRangeBytes = std::int64_t{1} << 40;
constexpr std::int64_t kRanges = std::int64_t{1} << 21;

std::int64_t range_of(const std::string& name) {
  return kRangesBegin + (static_cast<std::int64_t>(lock_hash(name) % kRanges) * kRangeBytes);
}

/// The range of those who read the folder, and that of those who read some folder inside it.
std::int64_t range_at(const std::string& folder) { return range_of(folder); }
std::int64_t range_below(const std::string& folder) { return range_of(folder + "/"); }

}  // namespace

Lease::Lease(ByteLocks locks) : locks_(std::move(locks)) { locks_.share(0, kVersionBytes); }

void Lease::start_at(std::int64_t version) {
  const std::scoped_lock guard(mutex_);
  version_ = version;
  locks_.unlock(0, version);
}

bool Lease::has(const std::string& folder) const {
  for (std::string outer = folder; outer != "/"; outer = storage::parent(outer)) {
    if (folders_.contains(outer)) return true;
  }
  return false;
}

void Lease::add(const std::string& folder) {
  const std::scoped_lock guard(mutex_);
  if (has(folder)) return;
  folders_.insert(folder);
  if (is_narrow_) lock(folder);
}

void Lease::lock(const std::string& folder) {
  const auto share = [&](std::int64_t range) { locks_.share(range + version_, range + kRangeBytes); };
  share(range_at(folder));
  for (std::string outer = storage::parent(folder); outer != "/"; outer = storage::parent(outer)) {
    share(range_below(outer));
  }
}

void Lease::narrow() {
  // The kernel searches a file's locks one by one.
  constexpr std::size_t kMostFolders = 100;
  const std::scoped_lock guard(mutex_);
  if (is_narrow_ || folders_.size() > kMostFolders) return;
  for (const std::string& folder : folders_) lock(folder);
  locks_.unlock(0, kVersionBytes);
  is_narrow_ = true;
}

bool Lease::can_cover(const std::string& folder) const {
  const std::scoped_lock guard(mutex_);
  return !is_narrow_ || has(folder);
}

std::set<std::string> Lease::stores() const {
  const std::scoped_lock guard(mutex_);
  std::set<std::string> stores;
  for (const std::string& folder : folders_) stores.emplace(storage::store_of(folder));
  return stores;
}

void Lease::release() {
  const std::scoped_lock guard(mutex_);
  locks_.unlock(0, INT64_MAX);
}

bool Claims::is_leased(const std::string& root, std::int64_t version) const {
  const auto is_held = [&](std::int64_t range) { return locks_.held_by_another(range, range + version); };
  // A lease locks its folders before it gives up the whole, so the whole is asked first.
  if (is_held(0) || is_held(range_below(root))) return true;
  for (std::string outer = root; outer != "/"; outer = storage::parent(outer)) {
    if (is_held(range_at(outer))) return true;
  }
  return false;
}

bool Claims::include(const catalog::Commit& commit) {
  return std::ranges::any_of(commit.changes, [&](const catalog::Change& change) {
    std::int64_t& from = claimed_from_.try_emplace(change.root, INT64_MAX).first->second;
    if (commit.version < from && is_leased(change.root, commit.version)) from = commit.version;
    return commit.version >= from;
  });
}

}  // namespace dipper::lake
