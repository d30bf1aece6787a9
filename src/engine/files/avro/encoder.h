#pragma once

#include <memory>

#include "engine/files/encoder.h"
#include "lake/layout.h"

namespace dipper::engine::duck {

/// The layout must outlive the encoder. Throws Error if the table's schema cannot hold its columns.
std::unique_ptr<FileEncoder> make_avro_encoder(const lake::Layout& layout);

}  // namespace dipper::engine::duck
