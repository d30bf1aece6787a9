#pragma once

#include <string>

namespace dipper::net {

/// For a copy of the libraries that has been moved away from where they were built. Takes SASL's mechanisms and the
/// usual certificate authorities from their folder, if it has them. Call it before anything connects.
void use_bundle();
/// The file of the authorities to trust when no setting names any, or empty for OpenSSL's own choice.
const std::string& bundled_authorities();

}  // namespace dipper::net
