#pragma once

#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "metastore/client.h"

/// Fetches lists from a metastore in batches. The functions throw as `Client` does.
namespace dipper::metastore {

Records tables_in(Client& client, const std::string& database);
/// Returns at least the partitions that pass `test`. A filtered result of up to `kBatch` partitions takes one call.
Records partitions_passing(Client& client, const catalog::Table& table, const catalog::KeyTest& test);

}  // namespace dipper::metastore
