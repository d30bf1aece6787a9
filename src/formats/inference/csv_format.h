#pragma once

#include <memory>

#include "formats/format.h"

namespace dipper::formats::inference {

/// A SeparatedFormat for CSV whose types came from a sample. A value that its column would not hold whole is a fault,
/// and so is a row with too many fields. It has only a `file_decoder`, whose dialect must have `styles`.
std::unique_ptr<Format> make_inferred_csv_format(const Declaration& declaration);

}  // namespace dipper::formats::inference
