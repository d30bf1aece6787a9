#include "server/http_login.h"

#include <fmt/format.h>

#include <ctime>

#include "common/random_id.h"
#include "common/strings/text.h"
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

constexpr std::int64_t kCookieSeconds = std::chrono::seconds(security::kCookieLife).count();

std::string encoded(std::string_view bytes) { return std::string(trim_end(formats::encode_base64(bytes), "=")); }

}  // namespace

HttpLogin::HttpLogin(const Config& config, std::string cookie_name)
    : config_(config), name_(std::move(cookie_name)), key_(net::random_bytes(32)) {}

std::shared_ptr<HttpLogin::Login> HttpLogin::by_credentials(const HttpRequest& request, const std::string& address,
                                                            Properties& reply_headers) {
  const security::Logins& logins = config_.logins;
  std::shared_ptr<const Login> proof;
  if (logins.kind() == security::Authentication::Kerberos) {
    const auto [principal, answer] = logins.negotiate(credentials(request, "Negotiate"));
    if (!answer.empty()) reply_headers["WWW-Authenticate"] = "Negotiate " + formats::encode_base64(answer);
    proof = logins.by_principal(principal);
  } else {
    const std::string both = credentials(request, "Basic");
    const std::size_t colon = both.find(':');
    proof =
        logins.by_password(both.substr(0, colon), colon == std::string::npos ? "" : both.substr(colon + 1), address);
  }
  const std::string id = random_id(24);
  const std::string claim =
      fmt::format("{}.{}.{}.{}", encoded(proof->user()), std::time(nullptr) + kCookieSeconds, id, proof->id());
  reply_headers["Set-Cookie"] = cookie_line(with_signature(claim), kCookieSeconds);
  return login_of(id, std::move(proof));
}

std::shared_ptr<HttpLogin::Login> HttpLogin::by_cookie(const HttpRequest& request) {
  enum Part : std::uint8_t { User, Expiry, CookieId, ProofId };
  const std::string header = request.header("cookie");
  const std::string start = name_ + "=";
  for (const std::string_view cookie : split(header, ';')) {
    if (!trim(cookie).starts_with(start)) continue;
    const std::string_view value = trim(trim(cookie).substr(start.size()), "\"");
    if (!net::are_same_secret(value, with_signature(value.substr(0, value.rfind('.'))))) continue;
    const std::vector<std::string_view> parts = split(value, '.');
    if (parse_number<std::int64_t>(parts.at(Expiry)) <= std::time(nullptr)) continue;
    auto proof =
        config_.logins.resume(formats::decode_base64(parts.at(User)).value_or(""), std::string(parts.at(ProofId)));
    if (auto login = proof ? login_of(std::string(parts.at(CookieId)), std::move(proof)) : nullptr) return login;
  }
  return nullptr;
}

std::string HttpLogin::log_out(const HttpRequest& request) {
  if (const std::shared_ptr<Login> login = by_cookie(request)) {
    {
      const std::scoped_lock lock(mutex_);
      logged_out_[login->id()] = std::time(nullptr) + kCookieSeconds;
    }
    login->end();
  }
  return cookie_line("", 0);
}

std::shared_ptr<HttpLogin::Login> HttpLogin::login_of(const std::string& cookie_id,
                                                      std::shared_ptr<const Login> proof) {
  const std::scoped_lock lock(mutex_);
  if (in_use_.size() + logged_out_.size() >= next_sweep_size_) {
    std::erase_if(in_use_, [](const auto& entry) { return entry.second.expired(); });
    std::erase_if(logged_out_, [now = std::time(nullptr)](const auto& entry) { return entry.second < now; });
    next_sweep_size_ = 2 * (in_use_.size() + logged_out_.size() + 1);
  }
  if (logged_out_.contains(cookie_id)) return nullptr;
  std::shared_ptr<Login> login = in_use_[cookie_id].lock();
  const std::string user = proof->user();
  if (!login) in_use_[cookie_id] = login = std::make_shared<Login>(user, cookie_id, std::move(proof));
  return login;
}

std::string HttpLogin::challenge() const {
  return config_.logins.kind() == security::Authentication::Kerberos ? "Negotiate" : "Basic realm=\"Dipper\"";
}

std::string HttpLogin::with_signature(std::string_view claim) const {
  return fmt::format("{}.{}", claim, encoded(net::signature(key_, claim)));
}

std::string HttpLogin::cookie_line(const std::string& value, std::int64_t seconds) const {
  return fmt::format("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Strict{}", name_, value, seconds,
                     config_.tls ? "; Secure" : "");
}

}  // namespace dipper::server
