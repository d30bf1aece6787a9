#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "server/config.h"
#include "server/http.h"

namespace dipper::server {

/// The server's login over HTTP, and the signed cookie that then stands for it: for a day, or until its user logs out,
/// its password no longer holds or the server stops. The settings must outlive it. Thread-safe.
class HttpLogin {
 public:
  using Login = security::Login;

  HttpLogin(const Config& config, std::string cookie_name);

  /// Checks the Authorization header, and adds the headers that the reply owes it, with a new cookie. Throws as
  /// `Logins` does.
  std::shared_ptr<Login> by_credentials(const HttpRequest& request, const std::string& address,
                                        Properties& reply_headers);
  /// Null without a cookie that still stands. The requests with one cookie share a login.
  std::shared_ptr<Login> by_cookie(const HttpRequest& request);
  /// Ends the login of the request's cookie, and returns the value of Set-Cookie that removes that.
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
  // These go by the cookies' ids. The second has the time by which each has expired.
  std::map<std::string, std::weak_ptr<Login>> in_use_;
  std::map<std::string, std::int64_t> logged_out_;
  std::size_t next_sweep_size_ = 0;
};

}  // namespace dipper::server
