#pragma once

#include <cstdint>
#include <string_view>

#include "common/error.h"
#include "net/peer.h"

/// A client's first byte tells its protocol, so one that has come to the wrong port can be told so in its own terms.
namespace dipper::server {

enum class Protocol : std::uint8_t { Sasl, BareThrift, Http, Postgres, Tls, Unknown };

/// By the client's next byte, which stays unread.
Protocol protocol_of(net::Peer& peer);

/// These wait for the first byte, and throw InvalidArgument if it is not what the port serves.
void expect_protocol(net::Peer& peer, Protocol served, std::string_view own_advice = {});
/// Starts it if the context is not null.
void expect_tls(net::Peer& peer, const net::TlsContext* context);

/// Answers a client of which nothing has been read.
void turn_away(net::Peer& peer, const Error& reason);

}  // namespace dipper::server
