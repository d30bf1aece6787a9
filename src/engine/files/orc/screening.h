#pragma once

#include "engine/files/orc/metadata.h"

namespace dipper::engine::duck::orcfile {

/// Throws Malformed for the numbers in a stripe that the library would use unchecked: a union's tag that would have it
/// write outside its memory, and a wide decimal's scale that would have it loop for hours.
void screen_column(const storage::Reader& file, const Tail& tail, const StripeFooter& footer,
                   const StoredColumn& column);

}  // namespace dipper::engine::duck::orcfile
