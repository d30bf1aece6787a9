#pragma once

#include <functional>

#include "kafka/client_config.h"
#include "kafka/login.h"
#include "net/address.h"

namespace dipper::kafka {

/// Finds out why librdkafka cannot use a broker, which it seldom says, by connecting as the direct reader does. Throws
/// the cause if it lies in the login's settings. It gives up after a moment, or once `is_needless` says so.
void probe(const net::Address& broker, const ClientConfig& config, const Login& login,
           const std::function<bool()>& is_needless);

}  // namespace dipper::kafka
