#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace dipper::formats {

/// Keeps a search linear in the text, whatever that holds.
inline constexpr std::size_t kMaxNeedleBytes = 32;

/// As `text.find(needle)`, for a needle of 1 to kMaxNeedleBytes bytes. kReadPadding readable bytes must follow the
/// text.
std::size_t find_bytes(std::string_view text, std::string_view needle);

/// What `cut_plain_row` finds.
struct PlainRow {
  /// Whether every quote opens or closes a field. The other members mean nothing unless that holds.
  bool is_plain = false;
  bool is_ascii = false;
  std::size_t fields = 0;
};

/// Cuts a row of CSV with a separator of one byte, and writes the offset at which each field ends, as far as `ends` has
/// room. kReadPadding readable bytes must follow the row.
PlainRow cut_plain_row(std::string_view row, char separator, std::span<std::uint32_t> ends);

}  // namespace dipper::formats
