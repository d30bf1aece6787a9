#pragma once

#include <map>
#include <optional>
#include <string>

#include "iceberg/json.h"
#include "iceberg/table_metadata.h"
#include "net/aws/keys.h"
#include "net/renewed.h"

namespace dipper::iceberg::rest {

/// The keys that a catalog gives for a table's files in S3.
struct VendedKeys {
  /// By folder. The options are those of `storage::FolderKeys`.
  std::map<std::string, Properties> options;
  std::map<std::string, net::aws::Keys> keys;
  /// When the first of the keys expires.
  std::optional<net::WallClock::time_point> expiry;
};

/// Reads `storage-credentials` and `config` in a reply. `base` is the catalog's configuration, over which they lie.
/// Keys for more than the table's own folders are narrowed to those. Throws InvalidArgument.
VendedKeys vended_keys(const Json& reply, const Properties& base, const TableMetadata& table);

}  // namespace dipper::iceberg::rest
