#pragma once

#include <string>

#include "net/thrift.h"
#include "server/context.h"
#include "server/hive/handles.h"

namespace dipper::server::hive {

/// Reads the rest of one of HiveServer2's calls, makes it, and returns the reply. Throws only as the call does.
std::string answer_call(net::IncomingMessage& call, const Caller& caller, const ServerContext& server,
                        Handles& handles);

}  // namespace dipper::server::hive
