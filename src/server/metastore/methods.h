#pragma once

#include <functional>
#include <string_view>

#include "metastore/wire.h"
#include "session/registrar.h"

namespace dipper::server::metastore {

/// Takes a call's arguments, and gives its reply. Throws Error.
using Method = std::function<dipper::metastore::Record(session::Registrar&, const dipper::metastore::Record&)>;

/// Null if Dipper does not serve it.
Method find_method(std::string_view name);
bool changes_something(std::string_view name);

}  // namespace dipper::server::metastore
