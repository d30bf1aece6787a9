#pragma once

#include <cstdint>
#include <string_view>

#include "common/error.h"
#include "net/peer.h"

/// A client's first byte shows its protocol, so a client at the wrong port can get an error in its own protocol.
namespace dipper::server {

enum class Protocol : std::uint8_t { Sasl, BareThrift, Http, Postgres, Tls, Unknown };

/// Detects the protocol from the client's next byte, without consuming the byte.
Protocol protocol_of(net::Peer& peer);

/// Both `expect` functions wait for the first byte, and throw InvalidArgument if the protocol is not the port's.
void expect_protocol(net::Peer& peer, Protocol served, std::string_view own_advice = {});
/// Starts TLS if the context is not null.
void expect_tls(net::Peer& peer, const net::TlsContext* context);

/// Sends `reason` in the client's own protocol. Nothing may have been read from the client yet.
void turn_away(net::Peer& peer, const Error& reason);

}  // namespace dipper::server
