#pragma once

#include <cstdint>

#include "execution/result.h"
#include "wire_types.h"

namespace dipper::server::hive {

/// The columns as HiveServer2 describes them. A type that the client cannot read is described as STRING.
wire::Schema schema_of(const execution::Result& result, bool has_headings, std::int32_t version);

}  // namespace dipper::server::hive
