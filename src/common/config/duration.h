#pragma once

#include <chrono>
#include <stop_token>
#include <string_view>

#include "common/cancellation.h"
#include "common/config/properties.h"

namespace dipper {

/// A time as Hive's settings give it, such as `30s`, `5 min` or `7d`. A bare number counts in `unit`, and one below
/// zero is zero. Throws InvalidArgument.
std::chrono::milliseconds duration_property(const Properties& properties, std::string_view key,
                                            std::chrono::milliseconds otherwise, std::chrono::milliseconds unit);

/// Sleeps that long. Throws Cancelled.
void wait_out(std::chrono::milliseconds time, const Cancellation& cancellation);

/// False if it was stopped.
bool sleep_unless_stopped(std::chrono::milliseconds time, const std::stop_token& stop);

}  // namespace dipper
