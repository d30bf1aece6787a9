#pragma once

#include "common/config/properties.h"
#include "session/service.h"

namespace dipper::server {

/// Serves until SIGTERM or SIGINT, and then lets the statements under way finish. Call before any thread starts. Throws
/// Error if the server cannot start.
void serve(session::Service::Options options, const Properties& given);

}  // namespace dipper::server
