#include "session/tables/transaction.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "session/tables/file_tables.h"
#include "session/tables/sharing.h"

namespace dipper::session {

using catalog::Table;
using namespace std::chrono_literals;

Transaction::~Transaction() {
  for (auto& [lake, commit] : commits_) {
    try {
      commit.settle();
    } catch (const Error& error) {
      state_.notice(fmt::format("a later statement will clear away this one's files: {}", error.what()));
    }
  }
}

lake::Commit& Transaction::at(const std::string& location) {
  lake::Lake& lake = state_.lake_at(location);
  return commits_.try_emplace(&lake, lake).first->second;
}

void Transaction::lock(const std::vector<Table>& tables) {
  locked_ = tables;
  // Every writer takes its locks in one order, so none waits for another that waits for it.
  std::map<std::string, const Table*> in_order;
  for (const Table& table : tables) {
    if (table.kind == Table::Kind::Files && !table.location.empty()) in_order.emplace(root_of(table), &table);
  }
  for (const auto& [location, table] : in_order) {
    wait_for_lock(state_, fmt::format("another writer of `{}`", table->name),
                  [&] { return at(location).try_lock(location); });
  }
  // The last holder of a lock may have been killed.
  if (!in_order.empty()) state_.catalog.catch_up();
  for (const auto& [location, table] : in_order) state_.lake_at(location).tidy(state_.notice_once());

  const auto essentials = [](const Table& table) {
    return std::tie(table.id, table.location, table.external, table.columns, table.serde_properties);
  };
  for (const Table& table : tables) {
    if (table.id == 0 || table.hidden || table.kind != Table::Kind::Files) continue;
    const std::optional<Table> now = state_.catalog_of(table).find_table(table.database, table.name);
    if (!now || essentials(*now) != essentials(table)) throw changed_meanwhile(table);
  }
}

void wait_for_lock(State& state, const std::string& holder, const std::function<bool()>& try_lock) {
  const auto began = std::chrono::steady_clock::now();
  const std::chrono::milliseconds timeout(state.settings.number("dipper.lock.timeout.ms"));
  for (bool has_said = false; !try_lock(); std::this_thread::sleep_for(2ms)) {
    state.cancellation.check();
    const auto waited = std::chrono::steady_clock::now() - began;
    if (waited >= timeout) {
      throw Error(ErrorCode::LimitExceeded, fmt::format("{} has not ended within {} ms", holder, timeout.count()),
                  Hint{"nothing was written: run the statement again, or raise dipper.lock.timeout.ms"});
    }
    if (waited > 2s && !std::exchange(has_said, true)) state.notice("waiting for " + holder);
  }
}

void Transaction::commit(const std::function<void()>& edit) {
  for (auto& [lake, commit] : commits_) commit.publish();
  state_.cancellation.check();
  state_.transact([&] {
    edit();
    for (auto& [lake, commit] : commits_) {
      refuse_shared_folders(state_, commit.changed_folders(), locked_);
      commit.decide();
    }
  });
}

}  // namespace dipper::session
