#pragma once

#include <cstddef>
#include <string_view>

namespace dipper::formats {

/// Keeps a search linear in the text, whatever that holds.
inline constexpr std::size_t kMaxNeedleBytes = 32;

/// As `text.find(needle)`, for a needle of 1 to kMaxNeedleBytes bytes. kReadPadding readable bytes must follow the
/// text.
std::size_t find_bytes(std::string_view text, std::string_view needle);

}  // namespace dipper::formats
