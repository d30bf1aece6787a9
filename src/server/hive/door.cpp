#include "server/hive/door.h"

#include <fmt/format.h>

#include <ctime>

#include "common/text.h"
#include "formats/text/base64.h"
#include "net/secrets.h"
#include "server/hive/calls.h"
#include "server/hive/sasl.h"
#include "server/log.h"

namespace dipper::server::hive {
namespace {

using security::Authentication;

constexpr std::string_view kCookieStart = "hive.server2.auth=";
constexpr std::string_view kThriftType = "application/x-thrift";

/// What follows a scheme's name in the Authorization header. Throws Denied.
std::string credentials(const HttpRequest& request, std::string_view scheme) {
  const std::string header = find_property(request.headers, "authorization").value_or("");
  // Hive's JDBC driver puts a colon between the two.
  const std::vector<std::string_view> words = split(trim(header), ' ');
  const auto decoded = formats::decode_base64(words.back());
  if (decoded && words.size() > 1 && equals_ignoring_case(words[0], scheme)) return *decoded;
  throw Error(ErrorCode::Denied, fmt::format("the request has no {} credentials", scheme));
}

}  // namespace

Door::Door(const Gate& gate) : gate_(gate), handles_(gate.config), cookie_key_(net::random_bytes(32)) {}

void Door::serve_binary(net::Peer& peer, const Origin& origin) {
  std::optional<SaslChannel> sasl;
  if (gate_.config.logins.kind() != Authentication::NoSasl) {
    sasl.emplace(peer, gate_.config.logins, gate_.config.logins.service(), gate_.config.protection);
  }
  const Caller caller{origin, sasl ? sasl->user() : "", "", ++connections_};
  const auto read = [&](std::span<char> into) { return sasl ? sasl->read_some(into) : peer.read_some(into); };
  const auto write = [&](const std::string& bytes) { sasl ? sasl->write(bytes) : peer.write(bytes); };

  // Sessions end with their connection. Their statements stop at once, even if this thread is busy with one.
  const std::stop_callback on_hang_up(peer.gone(), [&] { handles_.cancel_connection(caller.connection); });
  const auto close = [&](Handles* handles) { handles->close_connection(caller.connection); };
  const std::unique_ptr<Handles, decltype(close)> closing(&handles_, close);
  // Without SASL, a client is a stranger until its first call has come.
  for (bool is_known = sasl.has_value();; is_known = true) {
    if (is_known) peer.set_patience(gate_.config.idle_timeout);
    net::MessageHead head;
    try {
      net::IncomingMessage call(read, is_known ? kMaxMessageBytes : kMaxLoginBytes);
      head = call.head();
      write(answer_call(call, caller, gate_, handles_));
    } catch (const Error& error) {
      write(net::exception_message(head, net::Fault::Protocol, full_text(error)));
      throw;
    }
  }
}

void Door::serve_http(net::Peer& peer, const Origin& origin) {
  server::serve_http(peer, {gate_.config.login_timeout, gate_.config.idle_timeout},
                     [&](const HttpRequest& request) { return answer_http(request, origin); });
}

HttpReply Door::answer_http(const HttpRequest& request, const Origin& origin) {
  const auto refusal = [&](int status, const Error& reason) {
    gate_.note_refusal(origin, reason);
    return HttpReply{status, full_text(reason) + "\n"};
  };
  if (trim(request.path, "/") != gate_.config.http_path) {
    return refusal(404, {ErrorCode::UnknownName, fmt::format("there is no path {}", excerpt(request.path)),
                         Hint{"use httpPath=" + gate_.config.http_path}});
  }
  // A page in a browser sends Origin, and must not reach a server on its reader's machine.
  if (request.method != "POST" || request.headers.contains("origin") ||
      !find_property(request.headers, "content-type").value_or("").starts_with(kThriftType)) {
    return refusal(400,
                   {ErrorCode::InvalidArgument, fmt::format("this path takes a driver's POST of {}", kThriftType)});
  }
  HttpReply reply{.type = std::string(kThriftType)};
  Caller caller{origin, "", find_property(request.parameters, "doAs").value_or("")};
  try {
    caller.user = log_in(request, reply.headers);
  } catch (const Error& error) {
    const bool is_kerberos = gate_.config.logins.kind() == Authentication::Kerberos;
    reply = refusal(error.code() == ErrorCode::Denied ? 401 : 503, error);
    reply.headers["WWW-Authenticate"] = is_kerberos ? "Negotiate" : "Basic realm=\"Dipper\"";
    return reply;
  }
  try {
    const std::string body = request.read_body();
    std::size_t taken = 0;
    const auto read = [&](std::span<char> into) {
      const std::size_t size = body.copy(into.data(), into.size(), taken);
      taken += size;
      return size;
    };
    net::IncomingMessage call(read, kMaxMessageBytes);
    reply.body = answer_call(call, caller, gate_, handles_);
    return reply;
  } catch (const Error& error) {
    return refusal(400, error);
  }
}

std::string Door::log_in(const HttpRequest& request, Properties& reply_headers) const {
  constexpr std::int64_t kCookieSeconds = 86'400;
  const security::Logins& logins = gate_.config.logins;
  if (logins.kind() == Authentication::NoSasl) return "";
  if (std::optional<std::string> user = user_in_cookie(request)) return *user;
  std::string user;
  if (logins.kind() == Authentication::Kerberos) {
    const auto [principal, answer] = logins.negotiate(credentials(request, "Negotiate"));
    if (!answer.empty()) reply_headers["WWW-Authenticate"] = "Negotiate " + formats::encode_base64(answer);
    user = logins.by_principal(principal);
  } else {
    const std::string both = credentials(request, "Basic");
    const std::size_t colon = both.find(':');
    user = logins.by_password(both.substr(0, colon), colon == std::string::npos ? "" : both.substr(colon + 1));
  }
  reply_headers["Set-Cookie"] = fmt::format("{}{}; Path=/; Max-Age={}; HttpOnly; SameSite=Strict{}", kCookieStart,
                                            cookie_for(user, std::time(nullptr) + kCookieSeconds), kCookieSeconds,
                                            gate_.config.tls ? "; Secure" : "");
  return user;
}

std::string Door::cookie_for(const std::string& user, std::int64_t expiry) const {
  const auto encoded = [](std::string_view bytes) { return std::string(trim_end(formats::encode_base64(bytes), "=")); };
  const std::string claim = fmt::format("{}.{}", encoded(user), expiry);
  return fmt::format("{}.{}", claim, encoded(net::signature(cookie_key_, claim)));
}

std::optional<std::string> Door::user_in_cookie(const HttpRequest& request) const {
  const std::string header = find_property(request.headers, "cookie").value_or("");
  for (const std::string_view cookie : split(header, ';')) {
    if (!trim(cookie).starts_with(kCookieStart)) continue;
    const std::string_view value = trim(trim(cookie).substr(kCookieStart.size()), "\"");
    const std::vector<std::string_view> parts = split(value, '.');
    std::optional<std::string> user = formats::decode_base64(parts[0]);
    const std::int64_t expiry = parts.size() > 1 ? parse_number<std::int64_t>(parts[1]).value_or(0) : 0;
    if (user && expiry > std::time(nullptr) && net::are_same_secret(value, cookie_for(*user, expiry))) return user;
  }
  return std::nullopt;
}

}  // namespace dipper::server::hive
