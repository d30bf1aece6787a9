#include "server/hive/handles.h"

#include <fmt/format.h>

#include <vector>

#include "net/secrets.h"

namespace dipper::server::hive {
namespace {

using Clock = std::chrono::steady_clock;

/// A caller without a name can be told from others only by its connection.
bool is_owner(const Caller& caller, const Client& client) {
  return caller.user == client.owner.user && (!caller.user.empty() || caller.connection == client.owner.connection);
}

const Client* client_of(const Client& client) { return &client; }
const Client* client_of(const Operation& operation) { return operation.client.get(); }

template <typename Thing>
std::shared_ptr<Thing> find_owned(const std::map<std::string, std::shared_ptr<Thing>>& all, const Ticket& ticket,
                                  const Caller& caller, std::string_view kind) {
  const auto found = all.find(ticket.id);
  if (found == all.end() || !net::are_same_secret(found->second->ticket.secret, ticket.secret) ||
      !is_owner(caller, *client_of(*found->second))) {
    // JDBC's drivers and pools look for the first two words.
    throw Error(ErrorCode::Denied,
                fmt::format("Invalid {}: it was closed, was idle for too long, or is not this user's", kind));
  }
  found->second->used = Clock::now();
  return found->second;
}

template <typename Thing>
std::vector<std::shared_ptr<Thing>> take_chosen(std::mutex& mutex, std::map<std::string, std::shared_ptr<Thing>>& all,
                                                const std::function<bool(const Thing&)>& is_chosen) {
  std::vector<std::shared_ptr<Thing>> taken;
  const std::scoped_lock lock(mutex);
  for (auto each = all.begin(); each != all.end();) {
    const auto entry = each++;
    if (is_chosen(*entry->second)) taken.push_back(std::move(all.extract(entry).mapped()));
  }
  return taken;
}

}  // namespace

Ticket Ticket::random() {
  constexpr std::size_t kBytes = 16;
  return {net::random_bytes(kBytes), net::random_bytes(kBytes)};
}

void Handles::add(const std::shared_ptr<Client>& client) {
  const std::scoped_lock lock(mutex_);
  if (clients_.size() >= config_.max_connections) throw too_many("sessions", config_);
  clients_.emplace(client->ticket.id, client);
}

/// Many clients close no operation that has ended, so the oldest of those make room.
void Handles::add(const std::shared_ptr<Operation>& operation) {
  constexpr long kMaxOfClient = 200;
  std::shared_ptr<Operation> oldest;
  const std::scoped_lock lock(mutex_);
  if (operation->client.use_count() > kMaxOfClient) {
    for (const auto& [id, each] : operations_) {
      const bool is_older = each->client == operation->client && (!oldest || each->used.load() < oldest->used.load());
      if (is_older && each->job->status().has_ended()) oldest = each;
    }
  }
  if (oldest) operations_.erase(oldest->ticket.id);
  operations_.emplace(operation->ticket.id, operation);
}

std::shared_ptr<Client> Handles::client(const Ticket& ticket, const Caller& caller) {
  const std::scoped_lock lock(mutex_);
  return find_owned(clients_, ticket, caller, "SessionHandle");
}

std::shared_ptr<Operation> Handles::operation(const Ticket& ticket, const Caller& caller) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Operation> found = find_owned(operations_, ticket, caller, "OperationHandle");
  found->client->used = Clock::now();
  return found;
}

void Handles::close(const Operation& operation) {
  operation.job->close();
  const std::scoped_lock lock(mutex_);
  operations_.erase(operation.ticket.id);
}

void Handles::close(const Client& client) {
  close_clients([&](const Client& each) { return &each == &client; });
}

void Handles::close_connection(std::uint64_t connection) {
  close_clients([&](const Client& each) { return each.owner.connection == connection; });
}

void Handles::cancel_connection(std::uint64_t connection) {
  std::vector<std::shared_ptr<Client>> chosen;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, client] : clients_) {
      if (client->owner.connection == connection) chosen.push_back(client);
    }
  }
  for (const std::shared_ptr<Client>& client : chosen) client->session->cancel();
}

void Handles::close_clients(const std::function<bool(const Client&)>& is_chosen) {
  for (const std::shared_ptr<Client>& client : take_chosen(mutex_, clients_, is_chosen)) {
    client->session->cancel();
    close_operations([&](const Operation& each) { return each.client == client; });
  }
}

void Handles::close_operations(const std::function<bool(const Operation&)>& is_chosen) {
  take_chosen(mutex_, operations_, is_chosen);
}

void Handles::enforce_timeouts() {
  const Clock::time_point now = Clock::now();
  const auto is_past = [&](Clock::time_point used, Clock::duration limit) {
    return limit > Clock::duration() && now - used > limit;
  };
  // The job of an idle operation ends first. Its reason stays for a while, for a client that comes back.
  close_operations([&](const Operation& operation) {
    const bool has_ended = operation.job->status().has_ended();
    if (!has_ended) operation.client->used = now;
    return has_ended && is_past(operation.used, config_.jobs.idle + config_.jobs.listed);
  });
  close_clients([&](const Client& client) {
    return is_past(client.used, config_.idle_timeout) || (client.owner.login && client.owner.login->has_ended());
  });
}

}  // namespace dipper::server::hive
