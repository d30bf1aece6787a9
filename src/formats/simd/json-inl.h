// Checks of JSON's escapes, numbers and literals. Highway includes this once for each kind of processor.
#if defined(DIPPER_FORMATS_SIMD_JSON_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef DIPPER_FORMATS_SIMD_JSON_INL_H
#undef DIPPER_FORMATS_SIMD_JSON_INL_H
#else
#define DIPPER_FORMATS_SIMD_JSON_INL_H
#endif

#include <optional>

#include "common/strings/text.h"
#include "formats/simd/block-inl.h"
#include "formats/simd/json_tokens.h"

HWY_BEFORE_NAMESPACE();
namespace dipper::formats::HWY_NAMESPACE {

/// What may follow a backslash.
inline constexpr ByteSet kEscapable("\"\\/bfnrtu");

/// The backslashes that begin an escape: every other one of each run.
HWY_INLINE Bits escapes_among(Bits backslashes) {
  constexpr Bits kEven = 0x5555'5555'5555'5555;
  const Bits run_starts = backslashes & ~(backslashes << 1);
  const Bits in_even_runs = backslashes & ~(backslashes + (run_starts & kEven));
  return (in_even_runs & kEven) | (backslashes & ~in_even_runs & ~kEven);
}

/// The UTF-16 unit after the `u` of an escape, or -1.
inline std::int32_t unit_after(const char* letter, const char* end) {
  const auto unit = end - letter > 4 ? parse_number<std::uint16_t>({letter + 1, 4}, 16) : std::nullopt;
  return unit ? *unit : -1;
}

/// Takes the `u` of each such escape in a block. `paired` is where the last high surrogate's partner stands.
HWY_NOINLINE inline void check_code_points(JsonRecord& record, const char* block, Bits letters, bool is_strict,
                                           const char*& paired) {
  constexpr std::int32_t kKelvinSign = 0x212A;  // Its lower case is k.
  constexpr std::int32_t kHigh = 0xD800 >> 10;
  constexpr std::int32_t kLow = 0xDC00 >> 10;
  for (; letters != 0; letters &= letters - 1) {
    const char* const letter = block + std::countr_zero(letters);
    const std::int32_t unit = unit_after(letter, record.text.end());
    record.has_disguised_key |= unit < 0x80 || unit == kKelvinSign;
    if (!is_strict) continue;
    record.is_valid &= unit >= 0 && (unit >> 10 != kLow || letter == paired);
    if (unit >> 10 != kHigh) continue;
    paired = letter + 6;
    record.is_valid &= paired[-1] == '\\' && paired[0] == 'u' && unit_after(paired, record.text.end()) >> 10 == kLow;
  }
}

/// Where `true`, `false` or `null` begins, if one of the `ends` follows it.
HWY_INLINE Bits literals_in(const Block& block, Bits ends) {
  const Bits e_last = block.equal('e') & (ends >> 1);
  const Bits l = block.equal('l');
  const Bits u = block.equal('u');
  return (block.equal('t') & (block.equal('r') >> 1) & (u >> 2) & (e_last >> 3)) |
         (block.equal('f') & (block.equal('a') >> 1) & (l >> 2) & (block.equal('s') >> 3) & (e_last >> 4)) |
         (block.equal('n') & (u >> 1) & (l >> 2) & (l >> 3) & (ends >> 4));
}

/// Whether each of the packed scalars is a literal or a number. A mark runs through all of a block's numbers at once.
inline bool check_scalars(const std::uint8_t* at, std::size_t size) {
  static constexpr ByteSet kEnds(" \t\n\r,]}");
  Bits wrong = 0;
  while (size > 0) {
    const Block block(at);
    const Bits ends = block.among(kEnds) & low_bits(size);
    if (ends == 0) return false;
    const std::size_t whole = std::bit_width(ends);
    const Bits starts = ((ends << 1) | 1) & low_bits(whole);

    const Bits digits = block.within('0', '9');
    const Bits minuses = block.equal('-');
    const auto past_any = [](Bits marks, Bits bytes) { return marks + (marks & bytes); };
    const auto past_digits = [&](Bits marks) {
      wrong |= marks & ~digits;
      return (marks + digits) & ~digits;
    };
    Bits marks = past_any(starts & ~literals_in(block, ends), minuses);
    wrong |= ((marks & block.equal('0')) << 1) & digits;
    marks = past_digits(marks);
    const Bits points = marks & block.equal('.');
    marks = (marks ^ points) | past_digits(points << 1);
    const Bits letters = marks & (block.equal('e') | block.equal('E'));
    const Bits exponents = past_any(letters << 1, minuses | block.equal('+'));
    wrong |= exponents & (digits >> 1) & (digits >> 2);
    wrong |= ((marks ^ letters) | past_digits(exponents)) & ~ends;
    at += whole;
    size -= whole;
  }
  return wrong == 0;
}

}  // namespace dipper::formats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
