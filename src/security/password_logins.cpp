#include "security/password_logins.h"

#include <fmt/format.h>

#include <vector>

#include "common/config/duration.h"
#include "common/random_id.h"
#include "net/secrets.h"

namespace dipper::security {

PasswordLogins::PasswordLogins(std::unique_ptr<Passwords> passwords, std::chrono::milliseconds interval,
                               NoticeSink notice)
    : passwords_(std::move(passwords)),
      interval_(interval),
      notice_(std::move(notice)),
      key_(net::random_bytes(32)),
      watcher_([this](const std::stop_token& stop) {
        while (sleep_unless_stopped(std::chrono::milliseconds(250), stop)) recheck_held(stop);
      }) {}

std::shared_ptr<Login> PasswordLogins::open(const std::string& name, const std::string& password,
                                            const std::string& address) {
  std::this_thread::sleep_for(throttle_.before_attempt(name, address));
  std::optional<Passwords::Accepted> accepted = passwords_->check(name, password);
  if (!accepted) {
    std::this_thread::sleep_for(throttle_.after_failure(name, address));
    return nullptr;
  }
  throttle_.after_success(name, address);
  const std::string digest = net::signature(key_, accepted->user + '\0' + password);
  const std::scoped_lock lock(mutex_);
  const std::string& id = ids_by_digest_.try_emplace(digest, random_id(24)).first->second;
  Known& known = known_[id];
  const Clock::time_point now = Clock::now();
  known = {known.login ? known.login : std::make_shared<Login>(accepted->user, id), std::move(accepted->still_holds),
           digest, now, now};
  return known.login;
}

std::shared_ptr<Login> PasswordLogins::find(const std::string& id) {
  check(id);
  const std::scoped_lock lock(mutex_);
  const auto known = known_.find(id);
  return known == known_.end() ? nullptr : known->second.login;
}

void PasswordLogins::check(const std::string& id) {
  std::unique_lock lock(mutex_);
  const auto found = known_.find(id);
  if (found == known_.end() || interval_.count() == 0 || Clock::now() - found->second.checked < interval_) return;
  found->second.checked = Clock::now();
  const Known known = found->second;
  lock.unlock();
  try {
    if (known.still_holds()) return;
  } catch (const Error&) {
    return;  // A directory that is down has not changed anyone's password.
  }
  lock.lock();
  if (known_.erase(id) > 0) ids_by_digest_.erase(known.digest);
  lock.unlock();
  notice_(fmt::format("a login of {} ends, since its password was changed or removed", known.login->user()));
  known.login->end();
}

void PasswordLogins::recheck_held(const std::stop_token& stop) {
  std::vector<std::string> held;
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(known_, [&](const auto& entry) {
      const auto& [id, known] = entry;
      if (known.login.use_count() > 1) held.push_back(id);
      return known.login.use_count() == 1 && Clock::now() - known.opened > kCookieLife &&
             ids_by_digest_.erase(known.digest) > 0;
    });
  }
  for (const std::string& id : held) {
    if (!stop.stop_requested()) check(id);
  }
}

}  // namespace dipper::security
