#pragma once

#include "net/peer.h"
#include "server/context.h"

namespace dipper::server::metastore {

/// Serves one connection to its end. Throws Error for a client that is refused, or as the peer does.
void serve(const ServerContext& server, net::Peer& peer, const Origin& origin);

}  // namespace dipper::server::metastore
