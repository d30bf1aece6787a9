#include "server/greeting.h"

#include <fmt/format.h>

#include <array>

#include "common/strings/text.h"
#include "net/thrift.h"
#include "server/hive/sasl.h"
#include "server/log.h"
#include "server/postgres/wire.h"

namespace dipper::server {
namespace {

struct Described {
  std::string_view name;
  std::string_view advice;
};

Described described(Protocol protocol) {
  constexpr auto kProtocols = std::to_array<Described>({
      {"Thrift with SASL", "connect to jdbc:hive2://HOST:PORT/ without auth=noSasl or transportMode"},
      {"Thrift without SASL", "add auth=noSasl to a JDBC URL, and leave out transportMode"},
      {"HTTP", "add transportMode=http;httpPath=cliservice to a JDBC URL, if this is Hive's port"},
      {"PostgreSQL's protocol", "Hive's clients connect to the port that --port gives"},
      {"TLS"},
      {"an unknown protocol"},
  });
  return kProtocols.at(static_cast<std::size_t>(protocol));
}

std::string_view status_line(const Error& reason) {
  if (reason.code() == ErrorCode::Denied) return "403 Forbidden";
  return reason.code() == ErrorCode::Busy ? "503 Service Unavailable" : "400 Bad Request";
}

}  // namespace

Protocol protocol_of(net::Peer& peer) {
  const char first = peer.peek();
  if (first == 0x01) return Protocol::Sasl;
  if (first == '\x80') return Protocol::BareThrift;
  if (first == 0x16) return Protocol::Tls;
  if (first == 0x00) return Protocol::Postgres;
  return is_letter(first) ? Protocol::Http : Protocol::Unknown;
}

void expect_protocol(net::Peer& peer, Protocol served, std::string_view own_advice) {
  const Protocol spoken = protocol_of(peer);
  if (spoken == served) return;
  std::string_view advice = described(served).advice;
  if (spoken == Protocol::Postgres) advice = "PostgreSQL's clients connect to the port that --pg-port gives";
  if (spoken == Protocol::Tls) advice = "leave out ssl=true, or set hive.server2.use.SSL on the server";
  throw Error(
      ErrorCode::InvalidArgument,
      fmt::format("the client speaks {}, but this port serves {}", described(spoken).name, described(served).name),
      Hint{std::string(own_advice.empty() ? advice : own_advice)});
}

void expect_tls(net::Peer& peer, const net::TlsContext* context) {
  if (context == nullptr) return;
  if (protocol_of(peer) == Protocol::Tls) return peer.start_tls(*context);
  throw Error(ErrorCode::InvalidArgument, "the client sent plain text, but this port needs TLS",
              Hint{"add ssl=true to a JDBC URL"});
}

void turn_away(net::Peer& peer, const Error& reason) {
  const std::string text = full_text(reason);
  switch (protocol_of(peer)) {
    case Protocol::Sasl:
      return hive::refuse_login(peer, reason);
    case Protocol::BareThrift:
      return peer.write(net::exception_message({"OpenSession"}, net::Fault::Protocol, text));
    case Protocol::Http:
      return peer.write(
          fmt::format("HTTP/1.1 {}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
                      status_line(reason), text.size(), text));
    case Protocol::Postgres: {
      postgres::Wire wire(peer);
      wire.receive_startup(nullptr);
      return wire.send_fatal(reason);
    }
    case Protocol::Tls:
      return peer.write({"\x15\x03\x03\x00\x02\x02\x28", 7});  // The alert for a failed handshake.
    case Protocol::Unknown:
      return;
  }
}

}  // namespace dipper::server
