#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "execution/settings.h"
#include "session/service.h"

namespace dipper::session {

struct Check {
  /// `catalog`, `disk`, `metastore` or `kafka`.
  std::string_view name;
  /// Empty if the check passed. Names no address or path, since anyone may ask.
  std::string_view problem;
};

/// Checks, side by side and for at most two seconds, what statements with these settings depend on. The metastore and
/// Kafka are checked only if the settings name them.
std::vector<Check> check_readiness(Service& service, const execution::Settings& settings);

}  // namespace dipper::session
