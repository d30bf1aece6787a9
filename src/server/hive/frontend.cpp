#include "server/hive/frontend.h"

#include <fmt/format.h>

#include "common/finally.h"
#include "common/strings/text.h"
#include "server/hive/calls.h"
#include "server/hive/sasl.h"
#include "server/log.h"

namespace dipper::server::hive {
namespace {

using security::Authentication;

constexpr std::string_view kThriftType = "application/x-thrift";

}  // namespace

Frontend::Frontend(const ServerContext& server)
    : server_(server), handles_(server.config), login_(server.config, "hive.server2.auth") {}

void Frontend::serve_binary(net::Peer& peer, const Origin& origin) {
  std::optional<SaslChannel> sasl;
  if (server_.config.logins.kind() != Authentication::NoSasl) {
    sasl.emplace(peer, server_.config.logins, server_.config.logins.service(), server_.config.protection);
  }
  const Caller caller{origin, sasl ? sasl->login().user() : "", "", ++connections_};
  const auto read = [&](std::span<char> into) { return sasl ? sasl->read_some(into) : peer.read_some(into); };
  const auto write = [&](const std::string& bytes) { sasl ? sasl->write(bytes) : peer.write(bytes); };

  // Sessions end with their connection. Their statements stop at once, even if this thread is busy with one.
  const std::stop_callback on_hang_up(peer.gone(), [&] { handles_.cancel_connection(caller.connection); });
  const std::stop_callback on_logins_end(sasl ? sasl->login().ended() : std::stop_token(), [&] { peer.hang_up(); });
  const Finally close([&] { handles_.close_connection(caller.connection); });
  // Without SASL, a client is a stranger until its first call has come.
  for (bool is_known = sasl.has_value();; is_known = true) {
    if (is_known) peer.set_patience(server_.config.idle_timeout);
    net::MessageHead head;
    try {
      net::IncomingMessage call(read, is_known ? kMaxMessageBytes : kMaxLoginBytes);
      head = call.head();
      write(answer_call(call, caller, server_, handles_));
    } catch (const Error& error) {
      write(net::exception_message(head, net::Fault::Protocol, full_text(error)));
      throw;
    }
  }
}

void Frontend::serve_http(net::Peer& peer, const Origin& origin) {
  server::serve_http(peer, {server_.config.login_timeout, server_.config.idle_timeout},
                     [&](const HttpRequest& request) { return answer_http(request, origin); });
}

HttpReply Frontend::answer_http(const HttpRequest& request, const Origin& origin) {
  const auto refusal = [&](int status, const Error& reason) {
    server_.note_refusal(origin, reason);
    return HttpReply{status, full_text(reason) + "\n"};
  };
  if (trim(request.path, "/") != server_.config.http_path) {
    return refusal(404, {ErrorCode::UnknownName, fmt::format("there is no path {}", excerpt(request.path)),
                         Hint{"use httpPath=" + server_.config.http_path}});
  }
  // A page in a browser sends Origin, and must not reach a server on its reader's machine.
  if (request.method != "POST" || request.headers.contains("origin") ||
      !request.header("content-type").starts_with(kThriftType)) {
    return refusal(400,
                   {ErrorCode::InvalidArgument, fmt::format("this path takes a driver's POST of {}", kThriftType)});
  }
  HttpReply reply{.type = std::string(kThriftType)};
  Caller caller{origin, "", find_property(request.parameters, "doAs").value_or("")};
  try {
    caller.login = log_in(request, origin, reply.headers);
    if (caller.login) caller.user = caller.login->user();
  } catch (const Error& error) {
    reply = refusal(error.code() == ErrorCode::Denied ? 401 : 503, error);
    reply.headers["WWW-Authenticate"] = login_.challenge();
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
    reply.body = answer_call(call, caller, server_, handles_);
    return reply;
  } catch (const Error& error) {
    return refusal(400, error);
  }
}

std::shared_ptr<const security::Login> Frontend::log_in(const HttpRequest& request, const Origin& origin,
                                                        Properties& reply_headers) {
  if (server_.config.logins.kind() == Authentication::NoSasl) return nullptr;
  if (auto login = login_.by_cookie(request)) return login;
  return login_.by_credentials(request, origin.address, reply_headers);
}

}  // namespace dipper::server::hive
