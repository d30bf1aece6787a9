#include "server/context.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>

#include "server/log.h"

namespace dipper::server {

std::unique_ptr<session::Session> ServerContext::open_session(const Origin& origin, const std::string& user,
                                                              const std::string& target, NoticeSink notice) const {
  const std::string name = config.logins.acting_as(user, target, origin.address);
  static std::atomic<std::uint64_t> count = 0;
  const std::string id = fmt::format("{}-{}", getpid(), ++count);
  const execution::User who{name,
                            user,
                            config.admins.contains(name),
                            false,
                            origin.address,
                            std::string(origin.frontend),
                            id,
                            origin.is_servers_account};
  auto opened = std::make_unique<session::Session>(service, who, config.session_settings, std::move(notice));
  opened->start_in(config.database);
  log(Level::Info, "session",
      {{"id", id}, {"door", origin.frontend}, {"address", origin.address}, {"user", name}, {"logged_in_user", user}});
  return opened;
}

void ServerContext::refuse_stranger(const Origin& origin) const {
  if (origin.is_servers_account || config.admits_everyone) return;
  throw Error(ErrorCode::Denied, "this port asks for no login, so it admits only the account that started the server",
              Hint{"connect from that account; or set up a login, with hive.server2.authentication, or for the "
                   "metastore's port hive.metastore.sasl.enabled; or admit everyone, with "
                   "dipper.server.allow.unauthenticated=true"});
}

void ServerContext::note_refusal(const Origin& origin, const Error& reason) const {
  metrics.count_refusal(origin.frontend);
  log(Level::Warning, "refused",
      {{"door", origin.frontend}, {"address", origin.address}, {"reason", full_text(reason)}});
}

}  // namespace dipper::server
