#pragma once

#include "server/web/call.h"
#include "server/web/script.h"

namespace dipper::server::web {

/// Runs a request's statements, and replies with the last statement's rows in the requested format. Throws Error.
HttpReply answer_query(const Call& call);

/// Runs the script, and replies with a line of JSON for each event while the statements run.
HttpReply stream_events(const Call& call, Script script);

}  // namespace dipper::server::web
