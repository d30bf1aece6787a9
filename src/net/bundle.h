#pragma once

#include <filesystem>
#include <string>

namespace dipper::net {

/// Where a release keeps its libraries, with the files that they would look for where they were built. Otherwise empty.
const std::filesystem::path& bundle_folder();
/// Takes SASL's mechanisms from there, and the time zones that the ORC library needs, unless TZDIR names others. Call
/// it before any thread starts.
void use_bundle();
/// The file of the authorities to trust when no setting names any, or empty for OpenSSL's own choice.
const std::string& bundled_authorities();

}  // namespace dipper::net
