#pragma once

#include <cstddef>
#include <string_view>

namespace dipper::formats {

/// Keeps a search linear in the text, whatever that holds.
inline constexpr std::size_t kMaxNeedleBytes = 32;

/// The needle has from 1 to kMaxNeedleBytes bytes. kReadPadding readable bytes must follow the text.
bool contains_bytes(std::string_view text, std::string_view needle);

}  // namespace dipper::formats
