#include "server/web/lags.h"

#include "common/config/duration.h"
#include "server/web/listings.h"

namespace dipper::server::web {

Lags::Lags(const ServerContext& server) : server_(server) {
  if (server.config.web_port == 0 || server.config.lag_interval == std::chrono::milliseconds()) return;
  watcher_ = std::jthread(std::bind_front(&Lags::watch, this));
}

Lags::History Lags::of(const nlohmann::json& pipe) const {
  const std::scoped_lock lock(mutex_);
  const auto found = histories_.find(Key(pipe["database"], pipe["name"]));
  return found == histories_.end() ? History() : found->second;
}

void Lags::watch(const std::stop_token& stop) {
  session::Session session(server_.service, execution::User::of_process(), server_.config.session_settings, {});
  const std::stop_callback cancel(stop, [&] { session.cancel(); });
  while (sleep_unless_stopped(server_.config.lag_interval, stop)) {
    try {
      session.look("SHOW PIPES", [&](session::Browser& browser) { note(objects_of(browser.pipes())); });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it leaves a gap, and the scheduler logs why.
    }
  }
}

void Lags::note(const nlohmann::json& pipes) {
  constexpr std::size_t kMaxPoints = 720;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch());
  std::map<Key, History> kept;
  const std::scoped_lock lock(mutex_);
  for (const nlohmann::json& pipe : pipes) {
    const Key key(pipe["database"], pipe["name"]);
    History& history = kept[key] = std::move(histories_[key]);
    if (!pipe["lag"].is_null()) history.emplace_back(now.count(), pipe["lag"]);
    if (history.size() > kMaxPoints) history.pop_front();
  }
  histories_ = std::move(kept);
}

}  // namespace dipper::server::web
