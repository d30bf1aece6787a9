#include "server/web/sessions.h"

#include <fmt/format.h>

namespace dipper::server::web {

std::shared_ptr<session::Session> Sessions::find(const Origin& origin,
                                                 const std::shared_ptr<const security::Login>& login,
                                                 const std::string& target, const std::string& name) {
  constexpr std::size_t kMaxNameBytes = 100;
  const std::string& user = login->user();
  if (name.empty()) return server_.open_session(origin, user, target);
  if (name.size() > kMaxNameBytes) {
    throw Error(ErrorCode::LimitExceeded, fmt::format("a session's name may have {} bytes", kMaxNameBytes));
  }
  const Key key{user, name, target, origin.address};
  {
    const std::scoped_lock lock(mutex_);
    if (const auto known = sessions_.find(key); known != sessions_.end()) {
      known->second.used = Clock::now();
      known->second.login = login;
      return known->second.session;
    }
  }
  const std::shared_ptr<session::Session> opened = server_.open_session(origin, user, target);
  All::node_type displaced;
  const std::scoped_lock lock(mutex_);
  if (!sessions_.contains(key)) displaced = make_room(user);
  return sessions_.try_emplace(key, Kept{opened, Clock::now(), login}).first->second.session;
}

/// A browser does not say when a tab is closed, so a user's longest unused session gives way to a new one.
Sessions::All::node_type Sessions::make_room(const std::string& user) {
  constexpr std::size_t kMaxOfUser = 32;
  std::size_t count = 0;
  const auto first = sessions_.lower_bound({user, "", "", ""});
  auto oldest = first;
  for (auto each = first; each != sessions_.end() && std::get<0>(each->first) == user; ++each, ++count) {
    if (each->second.used < oldest->second.used) oldest = each;
  }
  if (count == kMaxOfUser) return sessions_.extract(oldest);
  if (sessions_.size() >= server_.config.max_connections) throw too_many("sessions", server_.config);
  return {};
}

void Sessions::close(const std::string& user, const std::string& name) {
  close_if([&](const Key& key, Kept& /*kept*/) { return std::get<0>(key) == user && std::get<1>(key) == name; });
}

void Sessions::enforce_timeouts() {
  const Clock::time_point now = Clock::now();
  const Clock::duration limit = server_.config.idle_timeout;
  close_if([&](const Key& /*key*/, Kept& kept) {
    if (kept.session.use_count() > 1) kept.used = now;
    return kept.login->has_ended() || (limit > Clock::duration() && now - kept.used > limit);
  });
}

void Sessions::close_if(const std::function<bool(const Key&, Kept&)>& is_chosen) {
  All closed;
  const std::scoped_lock lock(mutex_);
  for (auto each = sessions_.begin(); each != sessions_.end();) {
    const auto entry = each++;
    if (is_chosen(entry->first, entry->second)) closed.insert(sessions_.extract(entry));
  }
}

}  // namespace dipper::server::web
