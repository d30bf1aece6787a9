#include "kafka/idle_connections.h"

#include <algorithm>
#include <ranges>

#include "kafka/connection.h"

namespace dipper::kafka {

struct IdleConnections::Idle {
  std::string address;
  std::unique_ptr<Connection> connection;
  std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
};

IdleConnections::IdleConnections() = default;
IdleConnections::~IdleConnections() = default;

std::unique_ptr<Connection> IdleConnections::take(const std::string& address) {
  // Some firewalls forget a connection after four minutes, and tell nobody.
  const auto oldest = std::chrono::steady_clock::now() - std::chrono::minutes(3);
  const std::scoped_lock lock(mutex_);
  std::erase_if(idle_, [&](const Idle& each) { return each.since < oldest; });
  const auto found = std::ranges::find(idle_ | std::views::reverse, address, &Idle::address);
  if (found == idle_.rend()) return nullptr;
  std::unique_ptr<Connection> connection = std::move(found->connection);
  idle_.erase(std::next(found).base());
  return connection;
}

void IdleConnections::keep(const std::string& address, std::unique_ptr<Connection> connection) {
  constexpr std::size_t kMaxIdle = 64;
  if (!connection->go_idle()) return;
  const std::scoped_lock lock(mutex_);
  if (idle_.size() == kMaxIdle) idle_.erase(idle_.begin());
  idle_.push_back({address, std::move(connection)});
}

void IdleConnections::close_all(const std::string& address) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(idle_, [&](const Idle& each) { return each.address == address; });
}

}  // namespace dipper::kafka
