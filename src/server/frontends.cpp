#include "server/frontends.h"

#include <unistd.h>

#include <ranges>

#include "server/log.h"
#include "server/metastore/frontend.h"

namespace dipper::server {
namespace {

constexpr std::string_view kWebFrontend = "web";
constexpr std::string_view kMetastoreFrontend = "metastore";

}  // namespace

Frontends::Frontends(const ServerContext& server) : server_(server), hive_(server), postgres_(server), web_(server) {
  const Config& config = server.config;
  const bool has_sasl = config.logins.kind() != security::Authentication::NoSasl;
  open(kWebFrontend, config.web_port, Protocol::Http, std::bind_front(&web::Frontend::serve, &web_));
  open("postgres", config.pg_port, Protocol::Postgres, std::bind_front(&postgres::Frontend::serve, &postgres_));
  open(kMetastoreFrontend, config.metastore_port,
       config.logins.metastore_service() != nullptr ? Protocol::Sasl : Protocol::BareThrift,
       std::bind_front(metastore::serve, std::cref(server)));
  open("hive-http", config.http_port, Protocol::Http, std::bind_front(&hive::Frontend::serve_http, &hive_));
  open("hive", config.binary_port, has_sasl ? Protocol::Sasl : Protocol::BareThrift,
       std::bind_front(&hive::Frontend::serve_binary, &hive_));
}

void Frontends::enforce_timeouts() {
  hive_.enforce_timeouts();
  web_.enforce_timeouts();
}

void Frontends::begin_draining() {
  web_.begin_draining();
  for (net::Listener& listener : listeners_ | std::views::drop(server_.config.web_port != 0 ? 1 : 0)) {
    listener.close_port();
  }
}

void Frontends::open(std::string_view name, std::uint16_t port, Protocol protocol,
                     std::function<void(net::Peer&, const Origin&)> serve) {
  if (port == 0) return;
  const auto guarded = [this, name, protocol, serve = std::move(serve)](net::Peer& peer, bool is_past_limit) {
    const Origin origin{name, peer.address(), !has_login(name) && peer.account() == geteuid()};
    server_.metrics.count_connection(name, 1);
    try {
      greet(peer, origin, protocol, is_past_limit);
      serve(peer, origin);
    } catch (const net::PeerClosed&) {  // NOLINT(bugprone-empty-catch): that is how a connection ends.
    } catch (const Error& error) {
      server_.note_refusal(origin, error);
    } catch (const std::exception& failure) {
      log(Level::Warning, "dropped", {{"door", name}, {"address", origin.address}, {"reason", failure.what()}});
    }
    server_.metrics.count_connection(name, -1);
  };
  server_.metrics.count_connection(name, 0);
  const net::Address address{server_.config.address, port};
  listeners_.emplace_back(address, server_.config.max_connections, guarded);
  log(Level::Info, "listening", {{"door", name}, {"address", address.to_string()}});
}

bool Frontends::has_login(std::string_view frontend) const {
  const security::Logins& logins = server_.config.logins;
  return frontend == kMetastoreFrontend ? logins.metastore_service() != nullptr : !logins.is_open();
}

void Frontends::greet(net::Peer& peer, const Origin& origin, Protocol protocol, bool is_past_limit) const {
  const Config& config = server_.config;
  peer.set_deadline(is_past_limit ? std::chrono::seconds(2) : config.login_timeout);
  try {
    // PostgreSQL's clients ask for TLS in plain text, and monitors may do without it.
    const bool stays_plain = protocol == Protocol::Postgres || origin.frontend == kMetastoreFrontend ||
                             (origin.frontend == kWebFrontend && protocol_of(peer) != Protocol::Tls);
    if (!stays_plain) expect_tls(peer, config.tls ? &*config.tls : nullptr);
    expect_protocol(
        peer, protocol,
        origin.frontend == kMetastoreFrontend ? "this is the metastore's port: check hive.metastore.sasl.enabled" : "");
    // The web port asks at each request, since its monitoring pages are for everyone.
    if (!has_login(origin.frontend) && origin.frontend != kWebFrontend) server_.refuse_stranger(origin);
    if (is_past_limit) throw too_many("connections", config);
  } catch (const Error& error) {
    server_.note_refusal(origin, error);
    turn_away(peer, error);
    throw net::PeerClosed();
  }
}

}  // namespace dipper::server
