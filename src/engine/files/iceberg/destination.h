#pragma once

#include "engine/files/destination.h"

namespace dipper::engine::duck {

/// Writes rows of the layout's columns as data files of an Iceberg table. The arguments must outlive the result.
std::unique_ptr<Destination> iceberg_destination(duckdb::ClientContext& client, const lake::Layout& layout,
                                                 iceberg::DataFiles& files);

}  // namespace dipper::engine::duck
