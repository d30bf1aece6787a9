#include "scan/context.h"

namespace dipper::scan {

Context::TopicKey Context::key_of(const Table& table) {
  return {table.client().bootstrap_servers, table.topic(), table.client().isolation, table.client().login};
}

bool Context::has_snapshot(const Table& table) {
  const std::scoped_lock lock(mutex_);
  return !snapshots_.empty() && snapshots_.contains(key_of(table));
}

const Snapshot& Context::snapshot(const Table& table) {
  const TopicKey key = key_of(table);
  const std::scoped_lock lock(mutex_);
  if (!snapshots_.contains(key)) {
    snapshots_[key] = Snapshot::take(*cluster(table), table.topic(), cancellation_, notice_);
  }
  return snapshots_.at(key);
}

void Context::notice(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (noticed_.insert(text).second) notice_(text);
}

bool Context::waits_out(const Error& error, const Table& table) {
  if (!waits_for_clusters_ || error.code() != ErrorCode::BrokerUnreachable) return false;
  notice("waiting for Kafka at " + table.client().bootstrap_servers);
  return true;
}

Context::MatchState& Context::match_state(const Table& table, Part part) {
  const std::scoped_lock lock(mutex_);
  return matches_[{table.name_in_hints(), part}];
}

void Context::forget_matches() {
  const std::scoped_lock lock(mutex_);
  matches_.clear();
}

void Context::count_skipped(const std::string& folder, std::int64_t offsets) {
  const std::scoped_lock lock(mutex_);
  skipped_[folder] += offsets;
}

std::map<std::string, std::int64_t> Context::skipped() {
  const std::scoped_lock lock(mutex_);
  return skipped_;
}

}  // namespace dipper::scan
