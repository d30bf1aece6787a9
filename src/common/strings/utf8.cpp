#include "common/strings/utf8.h"

#include <boost/endian/conversion.hpp>
#include <unicode/casemap.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "common/strings/characters.h"

namespace dipper::utf8 {
namespace {

constexpr char32_t kReplacement = 0xFFFD;
constexpr std::uint64_t kEachByte = 0x0101010101010101;
constexpr std::uint64_t kHighBits = kEachByte * 0x80;

bool starts_character(char byte) { return !U8_IS_TRAIL(byte); }

template <typename Word>
Word word_at(std::string_view text, std::size_t at) {
  Word word = 0;
  std::memcpy(&word, &text[at], sizeof word);
  return word;
}

/// Calls `visit(word, at)` for words that cover the text, and may overlap.
template <typename Visit>
void for_each_word(std::string_view text, Visit visit) {
  const auto cover = [&]<typename Word>(Word /*kind*/) {
    const std::size_t last = text.size() - sizeof(Word);
    for (std::size_t at = 0; at < last; at += sizeof(Word)) visit(word_at<Word>(text, at), at);
    visit(word_at<Word>(text, last), last);
  };
  if (text.size() >= sizeof(std::uint64_t)) return cover(std::uint64_t{});
  if (text.size() >= sizeof(std::uint32_t)) return cover(std::uint32_t{});
  if (!text.empty()) cover(std::uint8_t{});
}

/// Changes the case of the 26 letters from `first` on, and of other text by ICU's function.
template <typename Map>
std::string_view recase(std::string_view text, std::string& out, char first, Map map) {
  if (!is_ascii(text)) {
    // No character's mapping is over three times as long.
    out.resize(text.size() * 3);
    UErrorCode status = U_ZERO_ERROR;
    const auto size_of = [](std::string_view of) {
      return static_cast<std::int32_t>(std::min<std::size_t>(of.size(), INT32_MAX));
    };
    out.resize(map("", 0, text.begin(), size_of(text), out.data(), size_of(out), nullptr, status));
    return out;
  }
  out.resize(text.size());
  for_each_word(text, [&, bytes = out.data()](auto word, std::size_t at) {
    // A sum's high bit shows whether the byte has reached a bound.
    const std::uint64_t letters = (word + (kEachByte * (0x80 - first))) & ~(word + (kEachByte * (0x80 - first - 26)));
    word ^= (letters & kHighBits) >> 2;
    std::memcpy(bytes + at, &word, sizeof word);
  });
  return out;
}

}  // namespace

bool is_ascii(std::string_view text) {
  std::uint64_t bits = 0;
  for_each_word(text, [&](std::uint64_t word, std::size_t /*at*/) { bits |= word; });
  return (bits & kHighBits) == 0;
}

std::size_t length(std::string_view text) {
  std::size_t trailing = 0;
  std::size_t counted = 0;
  for_each_word(text, [&](auto word, std::size_t at) {
    const std::uint64_t fresh = std::uint64_t{boost::endian::native_to_little(word)} >> (8 * (counted - at));
    trailing += (((fresh & ~(fresh << 1) & kHighBits) >> 7) * kEachByte) >> 56;
    counted = at + sizeof word;
  });
  return text.size() - trailing;
}

std::string_view prefix(std::string_view text, std::size_t characters) {
  if (characters >= text.size()) return text;
  if (is_ascii(text.substr(0, characters + 1))) return text.substr(0, characters);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (starts_character(text[i]) && characters-- == 0) return text.substr(0, i);
  }
  return text;
}

std::u32string decode(std::string_view text) {
  std::u32string characters;
  characters.reserve(text.size());
  for_each_character(text, [&](char32_t character, std::string_view /*bytes*/) { characters.push_back(character); });
  return characters;
}

std::string encode(std::u32string_view characters) {
  std::string text;
  for (const char32_t character : characters) append(text, character);
  return text;
}

void append(std::string& text, char32_t character) {
  if (U8_LENGTH(character) == 1) return text.push_back(static_cast<char>(character));
  if (U_IS_SURROGATE(character) || character > 0x10FFFF) character = kReplacement;
  std::array<char, U8_MAX_LENGTH> bytes{};
  text.append(bytes.data(), write(bytes.data(), character));
}

std::string repair(std::string_view bytes) {
  if (is_ascii(bytes)) return std::string(bytes);
  std::string text;
  const char* copied = bytes.begin();
  for_each_character(bytes, [&](char32_t character, std::string_view spelling) {
    if (character != kReplacement) return;
    append(text.append(copied, spelling.begin()), kReplacement);
    copied = spelling.end();
  });
  text.append(copied, bytes.end());
  return text;
}

std::string_view lower_into(std::string_view text, std::string& out) {
  return recase(text, out, 'A', [](auto&&... arguments) { return icu::CaseMap::utf8ToLower(arguments...); });
}

std::string_view upper_into(std::string_view text, std::string& out) {
  return recase(text, out, 'a', [](auto&&... arguments) { return icu::CaseMap::utf8ToUpper(arguments...); });
}

}  // namespace dipper::utf8
