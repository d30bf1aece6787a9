#include "common/strings/utf8.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace dipper::utf8 {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

bool starts_character(char byte) { return !U8_IS_TRAIL(byte); }

}  // namespace

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return U8_IS_SINGLE(byte); });
}

std::size_t length(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string_view prefix(std::string_view text, std::size_t characters) {
  if (characters >= text.size()) return text;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (starts_character(text[i]) && characters-- == 0) return text.substr(0, i);
  }
  return text;
}

std::u32string decode(std::string_view text) {
  std::u32string characters;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  for (std::size_t i = 0; i < text.size();) {
    UChar32 character = 0;
    U8_NEXT_OR_FFFD(bytes, i, text.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions)
    characters.push_back(character);
  }
  return characters;
}

std::string encode(std::u32string_view characters) {
  std::string text;
  for (const char32_t character : characters) append(text, character);
  return text;
}

void append(std::string& text, char32_t character) {
  if (U_IS_SURROGATE(character) || character > 0x10FFFF) character = kReplacement;
  std::array<char, U8_MAX_LENGTH> bytes{};
  std::size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, character);
  text.append(bytes.data(), size);
}

std::string repair(std::string_view bytes) { return is_ascii(bytes) ? std::string(bytes) : encode(decode(bytes)); }

}  // namespace dipper::utf8
