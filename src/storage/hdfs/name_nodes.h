#pragma once

#include <string>
#include <vector>

#include "common/config/properties.h"

namespace dipper::storage::hdfs {

/// Where WebHDFS is served for a store such as `hdfs://lake`: a URL without a path for each name node.
/// Throws InvalidArgument.
std::vector<std::string> name_nodes(const std::string& root, const Properties& settings);
/// Whether two stores have a name node in common. False if the settings do not say where either store is.
bool share_name_node(const std::string& left, const std::string& right, const Properties& settings);

}  // namespace dipper::storage::hdfs
