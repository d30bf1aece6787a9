#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "server/config.h"
#include "server/http.h"

namespace dipper::server {

/// The server's login over HTTP, and the signed cookie that then stands for it for a day, or until the server stops.
/// The settings must outlive it. Thread-safe.
class HttpLogin {
 public:
  HttpLogin(const Config& config, std::string cookie_name);

  /// Checks the Authorization header, and adds the headers that the reply owes it. Throws as `Logins` does.
  std::string by_credentials(const HttpRequest& request, Properties& reply_headers) const;
  [[nodiscard]] std::optional<std::string> by_cookie(const HttpRequest& request) const;

  /// The values of Set-Cookie that begin and end a login, and that of WWW-Authenticate.
  [[nodiscard]] std::string cookie(const std::string& user) const;
  [[nodiscard]] std::string ended_cookie() const;
  [[nodiscard]] std::string challenge() const;

 private:
  [[nodiscard]] std::string claim(const std::string& user, std::int64_t expiry) const;
  [[nodiscard]] std::string cookie_line(const std::string& value, std::int64_t seconds) const;

  const Config& config_;
  std::string name_;
  std::string key_;
};

}  // namespace dipper::server
