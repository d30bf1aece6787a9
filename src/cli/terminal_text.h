#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace dipper::cli {

/// Any bytes as text that cannot move a terminal's cursor or change its state: control characters become escapes.
std::string harmless(std::string_view bytes);
/// The number of terminal cells that a result of `harmless` fills.
std::size_t display_width(std::string_view text);
/// The longest prefix of the text that fits in `width` cells, but at least one character.
std::string_view fitting_start(std::string_view text, std::size_t width);

}  // namespace dipper::cli
