#pragma once

#include <string>

#include "iceberg/manifest.h"

/// The Avro schemas of the manifests and manifest lists that Dipper writes.
namespace dipper::iceberg {

/// The bytes in which Avro holds a decimal of this many digits.
int decimal_bytes(int precision);

/// `types` are those of the spec's values. Throws Unsupported if one is not known.
std::string manifest_schema(const PartitionSpec& spec, const std::vector<FieldType>& types);
const std::string& manifest_list_schema();

}  // namespace dipper::iceberg
