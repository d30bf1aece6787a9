#pragma once

#include <functional>
#include <string_view>

#include "metastore/wire.h"
#include "session/metastore_handler.h"

namespace dipper::server::metastore {

/// Takes a call's arguments, and gives its reply. Throws Error.
using Method = std::function<dipper::metastore::Record(session::MetastoreHandler&, const dipper::metastore::Record&)>;

/// Null if Dipper does not serve the method.
Method find_method(std::string_view name);
bool changes_something(std::string_view name);

}  // namespace dipper::server::metastore
