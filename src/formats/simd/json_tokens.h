#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "formats/simd/byte_set.h"

namespace dipper::formats {

/// The most records that are read together.
inline constexpr std::size_t kMaxJsonRecords = 64;
/// For each of them, the first token of some value, or 0 if it has none.
using JsonSlot = std::array<std::uint32_t, kMaxJsonRecords>;

/// The tokens of some JSON objects, in order: brackets, colons and commas, each string's closing quote, and the first
/// byte of each other scalar. They are numbered from 1. The memory belongs to the caller, and each array has room for
/// the texts' bytes plus kSlack.
struct JsonTokens {
  static constexpr std::size_t kSlack = 192;
  /// A string's code is at least this.
  static constexpr std::uint8_t kString = 0x80;

  /// A string's code comes from its last two bytes, of which the opening quote can be one. It is the same in either
  /// case of an ASCII letter.
  static constexpr std::uint8_t string_code(std::uint8_t before_last, std::uint8_t last) {
    return kString | ((last & 0x1F) + (before_last << 3));
  }

  /// A record's index stands above this many bits of a place.
  static constexpr int kOffsetBits = 26;

  [[nodiscard]] std::size_t record_of(std::size_t token) const { return places[token] >> kOffsetBits; }
  [[nodiscard]] std::size_t offset_of(std::size_t token) const { return places[token] % (1U << kOffsetBits); }

  /// Each one's record, and where it stands in that text.
  std::uint32_t* places = nullptr;
  /// Each one's byte, or a string's code.
  std::uint8_t* codes = nullptr;
  /// How deep each lies, from 1. A bracket is as deep as what it encloses.
  std::uint8_t* levels = nullptr;
  /// Room to work in.
  std::uint8_t* scalars = nullptr;
};

/// One of those objects.
struct JsonRecord {
  /// kReadPadding readable bytes must follow it.
  std::string_view text;
  /// Just past the opening quote of one of its keys. What comes before is not read, and counts as the first token.
  std::uint32_t from = 0;

  // The tokenizer sets the rest.
  std::uint32_t first_token = 0;
  std::uint32_t end_token = 0;
  std::uint32_t end_scalar = 0;
  /// If not, no list has its keys.
  bool is_valid = false;
  bool has_escapes = false;
  /// Whether a key may stand for another than its code tells: a string has a `\u` escape that a key could use for an
  /// ASCII character, or begins like `_col0`.
  bool has_disguised_key = false;
};

/// Of 64 tokens, those that were asked for, and those that close a container at that level.
struct JsonSelection {
  std::uint64_t found;
  std::uint64_t ends;
};

/// The vector code that reads JSON.
struct JsonKernels {
  /// It takes at least one record, and passes over those whose `from` is 0. One counts as valid only up to 63 levels.
  /// Numbers, literals and the digits of `\u` are not looked at.
  void (*tokenize)(std::span<JsonRecord> records, const JsonTokens& tokens);
  /// The same, but those must be right too, and usual: no number of over 63 bytes, no exponent of over two digits, and
  /// no half of a surrogate pair. It is for readers to whom `_col0` is a key like any other.
  void (*tokenize_strictly)(std::span<JsonRecord> records, const JsonTokens& tokens);
  /// Among the tokens from `first` on, these find a level's keys that have one of some codes, and its commas.
  JsonSelection (*select_keys)(const JsonTokens& tokens, std::size_t first, std::uint8_t level, const ByteSet& codes);
  JsonSelection (*select_commas)(const JsonTokens& tokens, std::size_t first, std::uint8_t level);
  /// These list such keys and return the list's end, past which they may write 16 entries. One takes some objects, and
  /// the other the outermost objects of all the tokens before `end`.
  std::uint32_t* (*list_keys)(const JsonTokens& tokens, std::span<const std::uint32_t> objects, const ByteSet& codes,
                              std::uint32_t* keys);
  std::uint32_t* (*list_outer_keys)(const JsonTokens& tokens, std::size_t end, const ByteSet& codes,
                                    std::uint32_t* keys);
};

/// Those for this processor.
JsonKernels json_kernels();

}  // namespace dipper::formats
