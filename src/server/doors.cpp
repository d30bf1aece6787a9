#include "server/doors.h"

#include <unistd.h>

#include <ranges>

#include "server/log.h"
#include "server/metastore/door.h"

namespace dipper::server {
namespace {

constexpr std::string_view kWebDoor = "web";
constexpr std::string_view kMetastoreDoor = "metastore";

}  // namespace

Doors::Doors(const Gate& gate) : gate_(gate), hive_(gate), postgres_(gate), web_(gate) {
  const Config& config = gate.config;
  const bool has_sasl = config.logins.kind() != security::Authentication::NoSasl;
  open(kWebDoor, config.web_port, Protocol::Http, std::bind_front(&web::Door::serve, &web_));
  open("postgres", config.pg_port, Protocol::Postgres, std::bind_front(&postgres::Door::serve, &postgres_));
  open(kMetastoreDoor, config.metastore_port,
       config.logins.metastore_service() != nullptr ? Protocol::Sasl : Protocol::BareThrift,
       std::bind_front(metastore::serve, std::cref(gate)));
  open("hive-http", config.http_port, Protocol::Http, std::bind_front(&hive::Door::serve_http, &hive_));
  open("hive", config.binary_port, has_sasl ? Protocol::Sasl : Protocol::BareThrift,
       std::bind_front(&hive::Door::serve_binary, &hive_));
}

void Doors::patrol() {
  hive_.patrol();
  web_.patrol();
}

void Doors::begin_draining() {
  web_.begin_draining();
  for (net::Listener& listener : listeners_ | std::views::drop(gate_.config.web_port != 0 ? 1 : 0)) {
    listener.close_port();
  }
}

void Doors::open(std::string_view name, std::uint16_t port, Protocol protocol,
                 std::function<void(net::Peer&, const Origin&)> serve) {
  if (port == 0) return;
  const auto guarded = [this, name, protocol, serve = std::move(serve)](net::Peer& peer, bool is_past_limit) {
    const Origin origin{name, peer.address(), !has_login(name) && peer.account() == geteuid()};
    gate_.metrics.count_connection(name, 1);
    try {
      greet(peer, origin, protocol, is_past_limit);
      serve(peer, origin);
    } catch (const net::PeerClosed&) {  // NOLINT(bugprone-empty-catch): that is how a connection ends.
    } catch (const Error& error) {
      gate_.note_refusal(origin, error);
    } catch (const std::exception& failure) {
      log(Level::Warning, "dropped", {{"door", name}, {"address", origin.address}, {"reason", failure.what()}});
    }
    gate_.metrics.count_connection(name, -1);
  };
  gate_.metrics.count_connection(name, 0);
  const net::Address address{gate_.config.address, port};
  listeners_.emplace_back(address, gate_.config.max_connections, guarded);
  log(Level::Info, "listening", {{"door", name}, {"address", address.to_string()}});
}

bool Doors::has_login(std::string_view door) const {
  const security::Logins& logins = gate_.config.logins;
  return door == kMetastoreDoor ? logins.metastore_service() != nullptr : !logins.is_open();
}

void Doors::greet(net::Peer& peer, const Origin& origin, Protocol protocol, bool is_past_limit) const {
  const Config& config = gate_.config;
  peer.set_deadline(is_past_limit ? std::chrono::seconds(2) : config.login_timeout);
  try {
    // PostgreSQL's clients ask for TLS in plain text, and monitors may do without it.
    const bool stays_plain = protocol == Protocol::Postgres || origin.door == kMetastoreDoor ||
                             (origin.door == kWebDoor && protocol_of(peer) != Protocol::Tls);
    if (!stays_plain) expect_tls(peer, config.tls ? &*config.tls : nullptr);
    expect_protocol(
        peer, protocol,
        origin.door == kMetastoreDoor ? "this is the metastore's port: check hive.metastore.sasl.enabled" : "");
    // The web port asks at each request, since its monitoring pages are for everyone.
    if (!has_login(origin.door) && origin.door != kWebDoor) gate_.refuse_stranger(origin);
    if (is_past_limit) throw too_many("connections", config);
  } catch (const Error& error) {
    gate_.note_refusal(origin, error);
    turn_away(peer, error);
    throw net::PeerClosed();
  }
}

}  // namespace dipper::server
