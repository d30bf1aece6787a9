#pragma once

#include <chrono>
#include <stop_token>
#include <string_view>

#include "common/cancellation.h"
#include "common/config/properties.h"

namespace dipper {

/// Reads a duration in the form of Hive's settings, such as `30s`, `5 min` or `7d`. A bare number counts in `unit`, and
/// a negative duration is zero. Throws InvalidArgument.
std::chrono::milliseconds duration_property(const Properties& properties, std::string_view key,
                                            std::chrono::milliseconds otherwise, std::chrono::milliseconds unit);

/// Sleeps for `time`. Throws Cancelled.
void wait_out(std::chrono::milliseconds time, const Cancellation& cancellation);

/// Sleeps for `time`. Returns false if a stop was requested.
bool sleep_unless_stopped(std::chrono::milliseconds time, const std::stop_token& stop);

}  // namespace dipper
