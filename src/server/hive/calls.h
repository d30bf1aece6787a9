#pragma once

#include <string>

#include "net/thrift.h"
#include "server/context.h"
#include "server/hive/handles.h"

namespace dipper::server::hive {

/// Reads the rest of a HiveServer2 call, runs the call, and returns the reply. Throws only as `call` does.
std::string answer_call(net::IncomingMessage& call, const Caller& caller, const ServerContext& server,
                        Handles& handles);

}  // namespace dipper::server::hive
