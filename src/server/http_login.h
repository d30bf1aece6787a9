#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "server/config.h"
#include "server/http.h"

namespace dipper::server {

/// The server's HTTP login, and the signed cookie that then stands for the login. A cookie lasts a day, or until
/// logout, a password change or a server stop. The config must outlive this object. Thread-safe.
class HttpLogin {
 public:
  using Login = security::Login;

  HttpLogin(const Config& config, std::string cookie_name);

  /// Checks the Authorization header, and adds the login's headers, including a new cookie, to `reply_headers`. Throws
  /// as `Logins` does.
  std::shared_ptr<Login> by_credentials(const HttpRequest& request, const std::string& address,
                                        Properties& reply_headers);
  /// Null unless the request has a valid cookie. Requests with the same cookie share a login.
  std::shared_ptr<Login> by_cookie(const HttpRequest& request);
  /// Ends the login of the request's cookie, and returns the Set-Cookie value that removes the cookie.
  std::string log_out(const HttpRequest& request);

  /// The value of WWW-Authenticate.
  [[nodiscard]] std::string challenge() const;

 private:
  /// Null if the cookie of that id has been logged out.
  std::shared_ptr<Login> login_of(const std::string& cookie_id, std::shared_ptr<const Login> proof);
  [[nodiscard]] std::string with_signature(std::string_view claim) const;
  [[nodiscard]] std::string cookie_line(const std::string& value, std::int64_t seconds) const;

  const Config& config_;
  std::string name_;
  std::string key_;
  std::mutex mutex_;
  // Both maps are keyed by cookie id. `logged_out_` holds the time by which each cookie will have expired.
  std::map<std::string, std::weak_ptr<Login>> in_use_;
  std::map<std::string, std::int64_t> logged_out_;
  std::size_t next_sweep_size_ = 0;
};

}  // namespace dipper::server
