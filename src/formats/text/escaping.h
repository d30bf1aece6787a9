#pragma once

#include <boost/endian/conversion.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "formats/text/printout.h"

/// Finds and replaces the bytes that a format cannot hold as they are. A `Special` is a generic lambda that tests one
/// unsigned byte, or a vector of them, so it may only compare and combine with `|`.
namespace dipper::formats {

/// The place of the first special byte, or the text's size.
template <typename Special>
std::size_t find_special(std::string_view text, Special is_special) {
  using Block [[gnu::vector_size(16)]] = unsigned char;
  std::size_t at = 0;
  for (; at + sizeof(Block) <= text.size(); at += sizeof(Block)) {
    Block block;
    std::memcpy(&block, &text[at], sizeof block);
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(is_special(block));
    if ((halves[0] | halves[1]) == 0) continue;
    const std::size_t half = halves[0] == 0 ? 1 : 0;
    return at + (8 * half) + (std::countr_zero(boost::endian::native_to_little(halves[half])) / 8);
  }
  while (at < text.size() && is_special(static_cast<unsigned char>(text[at])) == 0) ++at;
  return at;
}

/// Appends text to a string or a Printout, and has `escape` append what stands for each special byte.
template <typename Out, typename Special, typename Escape>
void append_escaped(Out& out, std::string_view text, Special is_special, Escape escape) {
  while (true) {
    const std::size_t plain = find_special(text, is_special);
    out += text.substr(0, plain);
    if (plain == text.size()) return;
    escape(text[plain]);
    text.remove_prefix(plain + 1);
  }
}

/// Has `rewrite(out, cell)` print again each cell that holds a special byte. A column without one costs one search.
template <typename Special, typename Rewrite>
void rewrite_cells(PrintedCells& cells, Special is_special, Rewrite rewrite) {
  std::string_view rest = cells.joined();
  std::size_t plain = find_special(rest, is_special);
  if (plain == rest.size()) return;
  PrintedCells rewritten;
  rewritten.restart(cells.size());
  rewritten.out().room(rest.size() + (rest.size() / 4));
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const std::string_view cell = cells[index];
    rest.remove_prefix(cell.size());
    if (cell.size() <= plain) {
      rewritten.out().advance_to(copy_padded(rewritten.out().room(cell.size()), cell));
      plain -= cell.size();
    } else {
      rewrite(rewritten.out(), cell);
      plain = find_special(rest, is_special);
    }
    rewritten.end_cell();
  }
  cells = std::move(rewritten);
}

inline constexpr auto kIsSpecialInJson = [](auto byte) { return (byte < ' ') | (byte == '"') | (byte == '\\'); };

/// Appends what stands between the quotes of a JSON string.
template <typename Out>
void append_json_escaped(Out& out, std::string_view text) {
  append_escaped(out, text, kIsSpecialInJson, [&](char byte) {
    constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
    constexpr std::string_view kEscapes = "\"\\bfnrt";
    constexpr std::string_view kDigits = "0123456789ABCDEF";
    out += '\\';
    if (const auto* const found = std::ranges::find(kSpecial, byte); found != kSpecial.end()) {
      out += kEscapes[found - kSpecial.begin()];
    } else {
      ((out += "u00") += kDigits[byte / 16]) += kDigits[byte % 16];
    }
  });
}

template <typename Out>
void append_json_string(Out& out, std::string_view text) {
  append_json_escaped(out += '"', text);
  out += '"';
}

}  // namespace dipper::formats
