#pragma once

#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "metastore/client.h"

/// Lists that a metastore gives in batches. Calls throw as the client's do.
namespace dipper::metastore {

Records tables_in(Client& client, const std::string& database);
/// At least those that pass. Up to a batch of them take one call.
Records partitions_passing(Client& client, const catalog::Table& table, const catalog::KeyTest& test);

}  // namespace dipper::metastore
