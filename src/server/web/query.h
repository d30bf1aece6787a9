#pragma once

#include "server/web/call.h"
#include "server/web/script.h"

namespace dipper::server::web {

/// Runs a request's statements, and answers with the last one's rows, in the format that it asks for. Throws Error.
HttpReply answer_query(const Call& call);

/// Answers with a line of JSON for each thing that happens while they run.
HttpReply stream_events(const Call& call, Script script);

}  // namespace dipper::server::web
