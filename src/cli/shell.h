#pragma once

#include "common/config/properties.h"
#include "session/service.h"

namespace dipper::cli {

/// Runs `dipper serve` until it is stopped. Throws Error.
using RunServer = void (*)(session::Service::Options options, const Properties& settings);

/// The program. Returns its exit status.
int run(int argc, const char* const* argv, RunServer serve);

}  // namespace dipper::cli
