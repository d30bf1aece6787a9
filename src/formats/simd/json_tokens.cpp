// The first pass packs the text's tokens together, at one byte each. The second checks 64 of those at a time against
// JSON's grammar. Neither branches on a token, so records of any shape and key order go at the same speed. Each pass
// takes many records before the next begins, since the processor can then overlap their long chains of steps.
#include "formats/simd/json_tokens.h"

#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "common/strings/text.h"
#include "formats/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/simd/json_tokens.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "formats/simd/json-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dipper::formats::HWY_NAMESPACE {
namespace {

/// The first pass, for one record at a time. In strict mode it also packs the scalars other than strings together, each
/// with the byte after it.
template <bool kStrict>
class Tokenizer {
 public:
  HWY_INLINE explicit Tokenizer(const JsonTokens& tokens) : tokens_(tokens) {}

  HWY_INLINE void add(JsonRecord& record, std::uint32_t index) {
    const std::size_t first_scalar = scalar_bytes_;
    const std::string_view text = record.text;
    record.first_token = count_;
    record.is_valid = record.from > 0;
    record.has_disguised_key = false;
    if (record.is_valid) {
      record.has_escapes = false;
      start_ = index << JsonTokens::kOffsetBits;
      tokens_.places[count_] = start_ + record.from - 2;
      tokens_.codes[count_++] = '{';
      was_in_string_ = UINT64_MAX;
      was_escape_ = was_scalar_ = 0;
      is_ascii_ = true;
      paired_ = nullptr;
      unlike_col_ = letter_c_;
      std::size_t at = record.from;
      for (; at + kBlockBytes <= text.size(); at += kBlockBytes) add_block(record, text, at, UINT64_MAX);
      if (at < text.size()) add_block(record, text, at, low_bits(text.size() - at));
      record.has_disguised_key |= !hn::AllFalse(kTag, hn::Eq(unlike_col_, hn::Zero(kTag)));
      record.is_valid &= (was_in_string_ | was_scalar_) == 0 && (is_ascii_ || simdjson::validate_utf8(text));
    }
    record.end_token = count_ = record.is_valid ? count_ : record.first_token;
    record.end_scalar = scalar_bytes_ = record.is_valid ? scalar_bytes_ : first_scalar;
  }

 private:
  HWY_INLINE void add_block(JsonRecord& record, std::string_view text, std::size_t at, Bits inside) {
    const std::uint8_t* const bytes = unsigned_data(text) + at;
    Block block(bytes);
    const Bits spaces = block.where([&](Vector each) HWY_ATTR { return hn::Le(each, space_); });
    const Bits odd = inside & block.where([&](Vector each) HWY_ATTR {
      const auto is_unusual = hn::Lt(hn::BitCast(kSignedTag, each), hn::BitCast(kSignedTag, space_));
      return hn::Or(hn::RebindMask(kTag, is_unusual), hn::Eq(each, backslash_));
    });
    Bits quotes = inside & block.where([&](Vector each) HWY_ATTR { return hn::Eq(each, quote_); });
    const Bits in_string = HWY_LIKELY((odd | was_escape_) == 0)
                               ? between_pairs(quotes) ^ was_in_string_
                               : find_odd_strings(record, block, &text[at], odd, spaces, quotes);
    was_in_string_ = static_cast<std::int64_t>(in_string) >> (kBlockBytes - 1);

    const Bits outside = inside & ~(in_string | spaces);
    const Bits scalar = outside & ~quotes & ~block.where([&](Vector each) HWY_ATTR {
      return hn::Eq(hn::TableLookupBytes(punctuation_, hn::And(each, low_four_)), hn::Or(each, space_));
    });
    const Bits after_scalar = advance(scalar, was_scalar_);
    if (kStrict) {
      const Bits kept = scalar | after_scalar;
      block.compress(kept, tokens_.scalars + scalar_bytes_);
      scalar_bytes_ += std::popcount(kept);
      record.is_valid &= (kept & ~inside) == 0;
    }
    const Bits found = outside & ~(scalar & after_scalar);
    encode_strings(block, bytes);
    block.compress(found, tokens_.codes + count_);
    write_places(found, start_ + at, tokens_.places + count_);
    count_ += std::popcount(found);
  }

  /// Finds the strings of a block with backslashes, control characters or bytes beyond ASCII, and checks those. It
  /// takes the escaped quotes out of `quotes`.
  HWY_INLINE Bits find_odd_strings(JsonRecord& record, const Block& block, const char* text, Bits odd, Bits spaces,
                                   Bits& quotes) {
    static constexpr ByteSet kLineSpaces("\t\n\r");
    const Bits backslashes = odd & block.equal('\\');
    const Bits escaped = advance(escapes_among(backslashes & ~was_escape_), was_escape_);
    const Bits letters = escaped & block.equal('u');
    const Bits beyond_ascii = odd & ~(spaces | backslashes);
    quotes &= ~escaped;
    const Bits in_string = between_pairs(quotes) ^ was_in_string_;
    Bits wrong = (escaped & (beyond_ascii | ~block.among(kEscapable))) | (odd & ~spaces & ~in_string);
    if (const Bits controls = odd & spaces; controls != 0) wrong |= controls & (in_string | ~block.among(kLineSpaces));
    if (letters != 0) check_code_points(record, text, letters, kStrict, paired_);
    record.is_valid &= wrong == 0;
    record.has_escapes |= backslashes != 0;
    is_ascii_ &= beyond_ascii == 0;
    return in_string;
  }

  /// Gives each quote in a block the code of the string that it would close.
  HWY_INLINE void encode_strings(Block& block, const std::uint8_t* at) {
#pragma GCC unroll 4
    for (Vector& bytes : block.vectors) {
      const Vector last = load(at - 1);
      const Vector before_last = load(at - 2);
      if (!kStrict) {
        unlike_col_ = hn::Min(
            unlike_col_, hn::Or3(hn::Xor(before_last, quote_), hn::Xor(last, underscore_), hn::Xor(bytes, letter_c_)));
      }
      const Vector code = hn::Or(hn::Add(hn::And(last, low_five_), hn::ShiftLeft<3>(before_last)), string_);
      bytes = hn::IfThenElse(hn::Eq(bytes, quote_), code, bytes);
      at += kLanes;
    }
  }

  /// By their low four bits. With 0x20 set it also matches square brackets, and two control characters.
  static constexpr std::array<std::uint8_t, 16> kPunctuation{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, ':', '{', ',', '}', 0, 0};

  const Vector punctuation_ = hn::LoadDup128(kTag, kPunctuation.data());
  const Vector space_ = held(' ');
  const Vector quote_ = held('"');
  const Vector backslash_ = held('\\');
  const Vector underscore_ = held('_');
  const Vector letter_c_ = held('c');
  const Vector low_four_ = held(0x0F);
  const Vector low_five_ = held(0x1F);
  const Vector string_ = held(JsonTokens::kString);
  /// It has a zero once `"_c` has been met.
  Vector unlike_col_ = letter_c_;

  JsonTokens tokens_;
  /// The place of the record's first byte.
  std::uint32_t start_ = 0;
  std::size_t count_ = 1;
  std::size_t scalar_bytes_ = 0;
  Bits was_in_string_ = 0;
  Bits was_escape_ = 0;
  Bits was_scalar_ = 0;
  bool is_ascii_ = true;
  /// Where the last high surrogate's partner stands.
  const char* paired_ = nullptr;
};

/// Each lane's sum with all those before it.
template <std::size_t kDistance = 1>
HWY_INLINE Vector running_sums(Vector steps) {
  if constexpr (kDistance < kLanes) {
    return running_sums<kDistance * 2>(hn::Add(steps, hn::SlideUpLanes(kTag, steps, kDistance)));
  }
  return steps;
}

/// Turns a block of codes into their levels. `depth` counts the containers that are open before it, and then after it.
HWY_INLINE void find_levels(Block& block, Bits opens, Bits closes, int& depth) {
#pragma GCC unroll 4
  for (std::size_t lane = 0; Vector& bytes : block.vectors) {
    const Vector curly = hn::Or(bytes, splat(0x20));
    const Vector is_close = hn::VecFromMask(kTag, hn::Eq(curly, splat('}')));
    const Vector steps = hn::Sub(is_close, hn::VecFromMask(kTag, hn::Eq(curly, splat('{'))));
    bytes = hn::Add(running_sums(steps), hn::Sub(splat(depth), is_close));
    depth += std::popcount((opens >> lane) & low_bits(kLanes)) - std::popcount((closes >> lane) & low_bits(kLanes));
    lane += kLanes;
  }
}

/// The tokens that lie directly in an array, with its brackets. `arrays` has a bit for each level at which one is open.
HWY_INLINE Bits find_arrays(const Block& levels, const std::uint8_t* level_of, Bits opens, Bits closes, Bits& arrays) {
  Bits in_array = 0;
  for (Bits rest = arrays; rest != 0; rest &= rest - 1) in_array |= levels.equal(std::countr_zero(rest));
  for (Bits rest = opens | closes; rest != 0; rest &= rest - 1) {
    const int token = std::countr_zero(rest);
    in_array ^= levels.equal(level_of[token]) & ((UINT64_MAX << token) & ~(rest & -rest & closes));
    arrays ^= Bits{1} << (level_of[token] % kBlockBytes);
  }
  return in_array;
}

/// The second pass, for some records, which also sets their levels. Each token must be one that may follow the one
/// before it. Returns the number of outermost objects, or 0 if anything is wrong.
std::size_t check_grammar(const JsonTokens tokens, std::size_t first, std::size_t end) {
  std::size_t objects = 0;
  int depth = 0;
  Bits arrays = 0;
  Bits wrong = 0;
  Bits was_open = 0;
  Bits was_key = 0;
  Bits was_value = 0;
  Bits wants_key = 0;
  Bits wants_value = 0;
  for (std::size_t at = first; at < end; at += kBlockBytes) {
    Block block(tokens.codes + at);
    const Bits inside = low_bits(end - at);
    const Bits array_opens = block.equal('[') & inside;
    const Bits array_closes = block.equal(']') & inside;
    const Bits opens = array_opens | (block.equal('{') & inside);
    const Bits closes = array_closes | (block.equal('}') & inside);
    const Bits colons = block.equal(':');
    const Bits commas = block.equal(',');
    const Bits strings = block.less(0);

    find_levels(block, opens, closes, depth);
    for (std::size_t index = 0; index < Block::kVectors; ++index) {
      hn::StoreU(block.vectors[index], kTag, tokens.levels + at + (index * kLanes));
    }
    const Bits in_array = find_arrays(block, tokens.levels + at, array_opens, array_closes, arrays);

    const Bits keys = strings & advance((opens | commas) & ~in_array, wants_key);
    const Bits values = ~(keys | colons | commas | closes);
    const Bits after_value = advance((values & ~opens) | closes, was_value);
    const Bits outermost = opens & ~array_opens & block.equal(1);
    const Bits right = keys | outermost | (colons & advance(keys, was_key)) | (commas & after_value) |
                       (values & advance(colons | ((opens | commas) & in_array), wants_value)) |
                       (closes & (after_value | advance(opens, was_open)));
    const Bits mismatched = (opens | closes) & (in_array ^ (array_opens | array_closes));
    wrong |= inside & (~right | mismatched | ~block.within(1, kBlockBytes - 1));
    objects += std::popcount(outermost);
  }
  return wrong == 0 && depth == 0 ? objects : 0;
}

template <bool kStrict>
void tokenize_as(std::span<JsonRecord> records, const JsonTokens& shared) {
  const JsonTokens tokens = shared;  // No byte that is written can change a copy.
  Tokenizer<kStrict> tokenizer(tokens);
  for (std::uint32_t index = 0; JsonRecord& record : records) tokenizer.add(record, index++);

  // Nearly always all are right, so they are checked together first.
  const auto begins_outermost = [&](const JsonRecord& record) {
    return !record.is_valid || tokens.levels[record.first_token] == 1;
  };
  const std::size_t count = std::ranges::count_if(records, &JsonRecord::is_valid);
  if (check_grammar(tokens, 1, records.back().end_token) == count && std::ranges::all_of(records, begins_outermost) &&
      check_scalars(tokens.scalars, records.back().end_scalar)) {
    return;
  }
  for (std::size_t first = 0; JsonRecord& record : records) {
    record.is_valid = check_grammar(tokens, record.first_token, record.end_token) == 1 &&
                      check_scalars(tokens.scalars + first, record.end_scalar - first);
    if (!record.is_valid) std::fill(tokens.levels + record.first_token, tokens.levels + record.end_token, 0);
    first = record.end_scalar;
  }
}

HWY_INLINE JsonSelection select_keys(const JsonTokens& tokens, std::size_t first, std::uint8_t level,
                                     const ByteSet& wanted) {
  const Block codes(tokens.codes + first);
  const Bits here = Block(tokens.levels + first).equal(level);
  const Bits ends = here & codes.equal('}');
  // Any byte can follow the last token.
  return {here & ~ends & codes.among(wanted) & Block(tokens.codes + first + 1).equal(':'), ends};
}

std::uint32_t* list_keys(const JsonTokens& shared, std::span<const std::uint32_t> objects, const ByteSet& wanted,
                         std::uint32_t* keys) {
  const JsonTokens tokens = shared;
  const ByteSet codes = wanted;
  for (const std::uint32_t object : objects) {
    const std::uint8_t level = tokens.levels[object];
    JsonSelection selection{};
    for (std::uint32_t first = object; selection.ends == 0; first += kBlockBytes) {
      selection = select_keys(tokens, first, level, codes);
      keys = append_few_places(selection.found & (selection.ends ^ (selection.ends - 1)), first, keys);
    }
  }
  return keys;
}

std::uint32_t* list_outer_keys(const JsonTokens& shared, std::size_t end, const ByteSet& wanted, std::uint32_t* keys) {
  const JsonTokens tokens = shared;
  const ByteSet codes = wanted;
  for (std::size_t first = 1; first < end; first += kBlockBytes) {
    keys = append_few_places(select_keys(tokens, first, 1, codes).found & low_bits(end - first), first, keys);
  }
  return keys;
}

JsonSelection select_commas(const JsonTokens& tokens, std::size_t first, std::uint8_t level) {
  const Block codes(tokens.codes + first);
  const Bits here = Block(tokens.levels + first).equal(level);
  return {here & codes.equal(','), here & codes.equal(']')};
}

JsonKernels kernels() {
  return {tokenize_as<false>, tokenize_as<true>, select_keys, select_commas, list_keys, list_outer_keys};
}

}  // namespace
}  // namespace dipper::formats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dipper::formats {

HWY_EXPORT(kernels);

JsonKernels json_kernels() { return HWY_DYNAMIC_DISPATCH(kernels)(); }

}  // namespace dipper::formats
#endif
