#pragma once

#include <string>
#include <vector>

#include "formats/format.h"

namespace dipper::formats {

/// The format and the columns that most of a sample of values have: a registry's schema, JSON objects, text or bytes.
/// `known` gives the subject, and the registry's settings if there is one. No column gets one of its columns' names.
/// The result has only the properties that are to be added. Throws Error.
Declaration guess_declaration(const std::vector<std::string>& values, const Declaration& known,
                              const NoticeSink& notice, const Cancellation& cancellation);

}  // namespace dipper::formats
