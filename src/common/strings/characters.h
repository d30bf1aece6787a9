#pragma once

#include <unicode/utf8.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

/// Work on UTF-8 text that allocates nothing of its own.
namespace dipper::utf8 {

/// Calls `visit(character, bytes)` for each character. Malformed bytes read as U+FFFD.
template <typename Visit>
void for_each_character(std::string_view text, Visit visit) {
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  for (std::size_t start = 0, end = 0; end < text.size(); start = end) {
    UChar32 character = 0;
    U8_NEXT_OR_FFFD(bytes, end, text.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions)
    visit(static_cast<char32_t>(character), std::string_view(&text[start], end - start));
  }
}

/// 0 for an empty text.
inline char32_t first_character(std::string_view text) {
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::size_t end = 0;
  UChar32 character = 0;
  if (!text.empty()) U8_NEXT_OR_FFFD(bytes, end, text.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions)
  return character;
}

/// Writes a character that is not a surrogate in up to U8_MAX_LENGTH bytes, and returns their end.
inline char* write(char* out, char32_t character) {
  std::size_t size = 0;
  U8_APPEND_UNSAFE(out, size, character);
  return out + size;
}

/// Writes two of the 16 `digits` for each byte, and returns their end.
inline char* write_hex(char* out, std::string_view bytes, std::string_view digits = "0123456789abcdef") {
  for (const char byte : bytes) {
    *out++ = digits[static_cast<unsigned char>(byte) >> 4];
    *out++ = digits[byte & 15];
  }
  return out;
}

/// Puts well-formed text in lower or upper case into `out`, by Unicode's locale-neutral mappings, and returns that.
std::string_view lower_into(std::string_view text, std::string& out);
std::string_view upper_into(std::string_view text, std::string& out);

}  // namespace dipper::utf8
