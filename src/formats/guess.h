#pragma once

#include <string>
#include <vector>

#include "formats/format.h"

namespace dipper::formats {

/// Guesses the format and columns that fit most of the sampled values: a registry's schema, JSON objects, text or
/// bytes. `known` gives the subject and any registry settings. No guessed column takes the name of a column in `known`.
/// The result has only the properties that are to be added. Throws Error.
Declaration guess_declaration(const std::vector<std::string>& values, const Declaration& known,
                              const NoticeSink& notice, const Cancellation& cancellation);

}  // namespace dipper::formats
