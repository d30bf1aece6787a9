#include "server/http_login.h"

#include <fmt/format.h>

#include <ctime>

#include "common/text.h"
#include "formats/text/base64.h"
#include "net/secrets.h"

namespace dipper::server {
namespace {

/// What follows a scheme's name in the Authorization header. Throws Denied.
std::string credentials(const HttpRequest& request, std::string_view scheme) {
  const std::string header = request.header("authorization");
  // Hive's JDBC driver puts a colon between the two.
  const std::vector<std::string_view> words = split(trim(header), ' ');
  const auto decoded = formats::decode_base64(words.back());
  if (decoded && words.size() > 1 && equals_ignoring_case(words[0], scheme)) return *decoded;
  throw Error(ErrorCode::Denied, fmt::format("the request has no {} credentials", scheme));
}

}  // namespace

HttpLogin::HttpLogin(const Config& config, std::string cookie_name)
    : config_(config), name_(std::move(cookie_name)), key_(net::random_bytes(32)) {}

std::string HttpLogin::by_credentials(const HttpRequest& request, Properties& reply_headers) const {
  const security::Logins& logins = config_.logins;
  if (logins.kind() == security::Authentication::Kerberos) {
    const auto [principal, answer] = logins.negotiate(credentials(request, "Negotiate"));
    if (!answer.empty()) reply_headers["WWW-Authenticate"] = "Negotiate " + formats::encode_base64(answer);
    return logins.by_principal(principal);
  }
  const std::string both = credentials(request, "Basic");
  const std::size_t colon = both.find(':');
  return logins.by_password(both.substr(0, colon), colon == std::string::npos ? "" : both.substr(colon + 1));
}

std::optional<std::string> HttpLogin::by_cookie(const HttpRequest& request) const {
  const std::string header = request.header("cookie");
  const std::string start = name_ + "=";
  for (const std::string_view cookie : split(header, ';')) {
    if (!trim(cookie).starts_with(start)) continue;
    const std::string_view value = trim(trim(cookie).substr(start.size()), "\"");
    const std::vector<std::string_view> parts = split(value, '.');
    std::optional<std::string> user = formats::decode_base64(parts[0]);
    const std::int64_t expiry = parts.size() > 1 ? parse_number<std::int64_t>(parts[1]).value_or(0) : 0;
    if (user && expiry > std::time(nullptr) && net::are_same_secret(value, claim(*user, expiry))) return user;
  }
  return std::nullopt;
}

std::string HttpLogin::cookie(const std::string& user) const {
  constexpr std::int64_t kSeconds = 86'400;
  return cookie_line(claim(user, std::time(nullptr) + kSeconds), kSeconds);
}

std::string HttpLogin::ended_cookie() const { return cookie_line("", 0); }

std::string HttpLogin::challenge() const {
  return config_.logins.kind() == security::Authentication::Kerberos ? "Negotiate" : "Basic realm=\"Dipper\"";
}

std::string HttpLogin::claim(const std::string& user, std::int64_t expiry) const {
  const auto encoded = [](std::string_view bytes) { return std::string(trim_end(formats::encode_base64(bytes), "=")); };
  const std::string text = fmt::format("{}.{}", encoded(user), expiry);
  return fmt::format("{}.{}", text, encoded(net::signature(key_, text)));
}

std::string HttpLogin::cookie_line(const std::string& value, std::int64_t seconds) const {
  return fmt::format("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Strict{}", name_, value, seconds,
                     config_.tls ? "; Secure" : "");
}

}  // namespace dipper::server
