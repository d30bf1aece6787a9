#pragma once

#include "engine/files/format.h"

namespace dipper::engine::duck {

/// Avro's object container files, on Dipper's own decoders and encoders. A definition's schema, if it has one, must be
/// in `avro.schema.literal`.
const FileFormat& avro_format();

}  // namespace dipper::engine::duck
