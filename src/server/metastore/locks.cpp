#include "server/metastore/locks.h"

#include <chrono>
#include <map>
#include <mutex>
#include <random>
#include <thread>

#include "common/config/duration.h"
#include "common/strings/text.h"

namespace dipper::server::metastore {
namespace {

using namespace dipper::metastore;
using namespace std::chrono_literals;

/// The locks of every connection, since a client with a pool may use any of its connections. Thread-safe.
class LockTable {
 public:
  static LockTable& instance() {
    static auto& table = *new LockTable;
    return table;
  }

  /// An id cannot be guessed, so only the lock's own client can end it.
  std::int64_t add(const ConnectionLocks* owner, std::function<bool()> try_take) {
    constexpr std::size_t kMostLocks = 256;
    const std::scoped_lock guard(mutex_);
    if (locks_.size() >= kMostLocks) throw Error(ErrorCode::Busy, "too many table locks are held or awaited");
    const std::int64_t id = std::uniform_int_distribution<std::int64_t>(1, INT64_MAX)(random_);
    locks_[id] = {owner, std::move(try_take), Clock::now()};
    return id;
  }

  bool try_take(std::int64_t id) {
    const std::scoped_lock guard(mutex_);
    const auto lock = locks_.find(id);
    if (lock == locks_.end()) throw Error(ErrorCode::TimedOut, "the lock has expired");
    lock->second.used = Clock::now();
    return lock->second.try_take();
  }

  void remove(std::int64_t id) {
    const std::scoped_lock guard(mutex_);
    locks_.erase(id);
  }

  void remove_all_of(const ConnectionLocks* owner) {
    const std::scoped_lock guard(mutex_);
    std::erase_if(locks_, [&](const auto& entry) { return entry.second.owner == owner; });
  }

  void expire() {
    const std::scoped_lock guard(mutex_);
    std::erase_if(locks_, [](const auto& entry) { return Clock::now() - entry.second.used > 30s; });
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct Lock {
    const ConnectionLocks* owner = nullptr;
    std::function<bool()> try_take;
    Clock::time_point used;
  };

  std::mutex mutex_;
  std::random_device random_;
  std::map<std::int64_t, Lock> locks_;
};

/// A client that is told to wait sleeps for far longer than a commit takes, so the server waits a little first.
Record lock_response(std::int64_t id) {
  const auto end = std::chrono::steady_clock::now() + 2s;
  bool is_taken = LockTable::instance().try_take(id);
  for (; !is_taken && std::chrono::steady_clock::now() < end; is_taken = LockTable::instance().try_take(id)) {
    std::this_thread::sleep_for(1ms);
  }
  return Record().set(kResult<Record>, Record::with(id, is_taken ? wire::lock::kAcquired : wire::lock::kWaiting));
}

std::int64_t lock_id_in(const Record& arguments) { return arguments[at<Record>(1)][wire::lock::kId]; }

}  // namespace

ConnectionLocks::~ConnectionLocks() { LockTable::instance().remove_all_of(this); }

Method ConnectionLocks::find_method(std::string_view name) {
  using Handler = session::MetastoreHandler;
  if (name == "lock") {
    return [this](Handler& handler, const Record& arguments) {
      const Records components = arguments[at<Record>(1)][wire::lock::kComponents];
      if (components.size() != 1 || components[0][wire::lock::kTable].empty()) {
        throw Error(ErrorCode::Unsupported, "a lock must name exactly one table");
      }
      const hiveql::TableName table{lower(components[0][wire::lock::kDatabase]),
                                    lower(components[0][wire::lock::kTable])};
      if (!sweeper_.joinable()) {
        sweeper_ = std::jthread([](const std::stop_token& stop) {
          while (sleep_unless_stopped(2s, stop)) LockTable::instance().expire();
        });
      }
      return lock_response(LockTable::instance().add(this, handler.commit_turn(table)));
    };
  }
  if (name == "check_lock") {
    return [](Handler& /*handler*/, const Record& arguments) { return lock_response(lock_id_in(arguments)); };
  }
  if (name == "unlock") {
    return [](Handler& /*handler*/, const Record& arguments) {
      LockTable::instance().remove(lock_id_in(arguments));
      return Record();
    };
  }
  if (name == "heartbeat") return [](Handler& /*handler*/, const Record& /*arguments*/) { return Record(); };
  // A client asks only to find a lock whose connection has failed, and such a lock has ended.
  if (name != "show_locks") return nullptr;
  return [](Handler& /*handler*/, const Record& /*arguments*/) {
    return Record().set(kResult<Record>, Record::with(Records()));
  };
}

}  // namespace dipper::server::metastore
