#include "session/depot.h"

#include "common/config/environment.h"
#include "metastore/catalog.h"
#include "session/state.h"
#include "session/tables/trash.h"
#include "storage/path.h"

namespace dipper::session {
namespace {

/// The settings of the stores and the metastore, with what the server says of its own login.
Properties lake_settings(State& state) {
  static const std::string kOwnName = User::of_process().name;
  Properties settings = state.settings.for_lake();
  if (!state.workspace->user.owns_home) withhold_s3_keys(state.settings, settings);
  settings.merge(Properties(state.service.own_login()));
  const std::string named = environment_variable("HADOOP_USER_NAME");
  settings[storage::kHdfsUser] = named.empty() ? kOwnName : named;
  return settings;
}

}  // namespace

Depot::Depot(State& state) : state_(state), shelf_(state.service.shelf_for(state.settings)) {
  if (!state.settings.has_metastore()) return;
  const auto notice = [&state](const std::string& text) {
    if (state.notice) state.notice_once()(text);
  };
  metastore_ =
      metastore::open_catalog(*shelf_.catalog, folder() / "locks", lake_settings(state), state.cancellation, notice);
}

lake::Lake& Depot::lake() {
  const User& own = state_.workspace->user;
  const std::string user = state_.service.checks_grants() || own.owns_home ? state_.access.owner() : own.name;
  return lake_for(state_.service.acts_for_users() ? user : "");
}

lake::Lake& Depot::lake_for(const std::string& user) {
  if (const auto known = lakes_.find(user); known != lakes_.end()) return known->second;
  const auto open = [this, settings = lake_settings(state_)](const std::string& acting_for,
                                                             storage::Patience patience) {
    static const Cancellation kNever;
    Properties whole = settings;
    if (!acting_for.empty()) whole[storage::kHdfsActingFor] = acting_for;
    return storage::open_storage(std::move(whole), patience == storage::Patience::Full ? state_.cancellation : kNever,
                                 patience);
  };
  return lakes_.try_emplace(user, catalog(), open, folder() / "locks", user).first->second;
}

std::string Depot::locate(std::string_view text) const {
  return storage::locate(text, state_.settings.find("fs.defaultFS").value_or(""));
}

void Depot::recover_if_due() {
  if (shelf_.is_recovered.test_and_set() && (!has_metastore() || shelf_.catalog->errands().empty())) return;
  catalog().catch_up();
  lake().tidy(state_.notice_once());
  empty_expired_trash(state_, TrashReach::ThisMachine);
}

}  // namespace dipper::session
