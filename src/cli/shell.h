#pragma once

#include "common/config/properties.h"
#include "session/service.h"

namespace dipper::cli {

/// Runs `dipper serve` until it is stopped. Throws Error.
using RunServer = void (*)(session::Service::Options options, const Properties& settings);

/// Runs the program, and returns its exit status.
int run(int argc, const char* const* argv, RunServer serve);

}  // namespace dipper::cli
