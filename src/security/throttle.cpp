#include "security/throttle.h"

#include <algorithm>

#include "common/error.h"
#include "common/strings/text.h"

namespace dipper::security {
namespace {

using namespace std::chrono_literals;
using Duration = Throttle::Clock::duration;

constexpr int kFreeFailures = 3;
constexpr int kMostFailures = 10;
constexpr Duration kForgiveness = 30s;
constexpr Duration kSpacing = 250ms;
constexpr Duration kLongestDelay = 3s;
constexpr Duration kLongestQueue = 10s;

int recent_failures(Duration until_forgiven) {
  return static_cast<int>(std::max<Duration>(until_forgiven + kForgiveness - 1ns, 0s) / kForgiveness);
}

}  // namespace

Duration Throttle::before_attempt(const std::string& name, const std::string& address) {
  const Clock::time_point now = now_();
  const std::scoped_lock lock(mutex_);
  const auto from = addresses_.find(address);
  if (from == addresses_.end() || recent_failures(from->second.forgiven - now) < kFreeFailures) return {};
  Record& named = names_[lower(name)];
  const Clock::time_point turn = std::max({now, from->second.next_turn, named.next_turn});
  if (turn - now > kLongestQueue) {
    throw Error(ErrorCode::Busy, "too many wrong passwords have come from this address", Hint{"try again in a minute"});
  }
  from->second.next_turn = named.next_turn = turn + kSpacing;
  return turn - now;
}

Duration Throttle::after_failure(const std::string& name, const std::string& address) {
  const Clock::time_point now = now_();
  const std::scoped_lock lock(mutex_);
  if (now >= next_sweep_) {
    for (auto* records : {&names_, &addresses_}) {
      std::erase_if(*records,
                    [&](const auto& entry) { return std::max(entry.second.forgiven, entry.second.next_turn) < now; });
    }
    next_sweep_ = now + kForgiveness;
  }
  int failures = 0;
  for (Record* record : {&names_[lower(name)], &addresses_[address]}) {
    record->forgiven = std::min(std::max(record->forgiven, now) + kForgiveness, now + (kMostFailures * kForgiveness));
    failures = std::max(failures, recent_failures(record->forgiven - now));
  }
  return failures <= kFreeFailures ? Duration()
                                   : std::min(kSpacing * (1 << (failures - kFreeFailures - 1)), kLongestDelay);
}

void Throttle::after_success(const std::string& name, const std::string& address) {
  const Clock::time_point now = now_();
  const std::scoped_lock lock(mutex_);
  const auto from = addresses_.find(address);
  if (from == addresses_.end() || from->second.next_turn <= now) return;
  for (Record* record : {&from->second, &names_[lower(name)]}) {
    record->next_turn = std::max(record->next_turn - kSpacing, now);
  }
}

}  // namespace dipper::security
