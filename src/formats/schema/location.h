#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/cancellation.h"
#include "common/config/properties.h"

namespace dipper::formats {

/// The bytes of a schema at a path, or at a `file`, `http` or `https` URL, or in a store that the table's properties
/// reach. Empty if there is none. `key` names the property in messages. Throws Error.
std::optional<std::string> read_location(std::string_view key, const std::string& location,
                                         const Properties& properties, const Cancellation& cancellation);
bool is_web_location(std::string_view location);
/// As `read_location`, but a missing schema is an error too.
std::string require_location(std::string_view key, const std::string& location, const Properties& properties,
                             const Cancellation& cancellation);

}  // namespace dipper::formats
