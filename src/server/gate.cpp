#include "server/gate.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>

#include "server/log.h"

namespace dipper::server {

std::unique_ptr<session::Session> Gate::open_session(const Origin& origin, const std::string& user,
                                                     const std::string& target, NoticeSink notice) const {
  const std::string name = config.logins.acting_as(user, target, origin.address);
  static std::atomic<std::uint64_t> count = 0;
  const std::string id = fmt::format("{}-{}", getpid(), ++count);
  const session::User who{name, user, config.admins.contains(name), false, origin.address, std::string(origin.door),
                          id};
  auto opened = std::make_unique<session::Session>(service, who, config.session_settings, std::move(notice));
  opened->use(config.database);
  log(Level::Info, "session",
      {{"id", id}, {"door", origin.door}, {"address", origin.address}, {"user", name}, {"logged_in_user", user}});
  return opened;
}

void Gate::note_refusal(const Origin& origin, const Error& reason) const {
  metrics.count_refusal(origin.door);
  log(Level::Warning, "refused", {{"door", origin.door}, {"address", origin.address}, {"reason", full_text(reason)}});
}

}  // namespace dipper::server
