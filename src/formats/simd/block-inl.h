// Tests of 64 bytes at once, which give a bit for each byte. Highway includes this once for each kind of processor.
#if defined(DIPPER_FORMATS_SIMD_BLOCK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef DIPPER_FORMATS_SIMD_BLOCK_INL_H
#undef DIPPER_FORMATS_SIMD_BLOCK_INL_H
#else
#define DIPPER_FORMATS_SIMD_BLOCK_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "formats/simd/byte_set.h"

HWY_BEFORE_NAMESPACE();
namespace dipper::formats::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The lowest bit stands for the first byte.
using Bits = std::uint64_t;
inline constexpr std::size_t kBlockBytes = 64;

using Tag = hn::CappedTag<std::uint8_t, kBlockBytes>;
using Vector = hn::Vec<Tag>;
inline constexpr Tag kTag;
inline constexpr hn::RebindToSigned<Tag> kSignedTag;
inline constexpr std::size_t kLanes = hn::MaxLanes(kTag);

HWY_INLINE Vector load(const std::uint8_t* at) { return hn::LoadU(kTag, at); }
HWY_INLINE Vector splat(unsigned byte) { return hn::Set(kTag, static_cast<std::uint8_t>(byte)); }
/// The same for a loop's constant, which a compiler that knew it would make anew in every round.
HWY_INLINE Vector held(std::uint8_t byte) {
  hwy::PreventElision(byte);
  return splat(byte);
}
/// Indexes a table of 16 bytes by each byte's low four bits.
HWY_INLINE Vector look_up(const std::uint8_t* table, Vector bytes) {
  return hn::TableLookupBytes(hn::LoadDup128(kTag, table), hn::And(bytes, splat(0x0F)));
}

/// The first `count` bits, or all.
HWY_INLINE Bits low_bits(std::size_t count) { return count < kBlockBytes ? (Bits{1} << count) - 1 : UINT64_MAX; }

/// Moves each bit to the next byte. `carry` is the last bit of the block before, and becomes this block's.
HWY_INLINE Bits advance(Bits bits, Bits& carry) {
  const Bits moved = (bits << 1) | carry;
  carry = bits >> (kBlockBytes - 1);
  return moved;
}

/// Sets the bits from the first set one up to the second, from the third up to the fourth, and so on.
HWY_INLINE Bits between_pairs(Bits bits) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  const hn::Full128<std::uint64_t> tag;
  return hn::GetLane(hn::CLMulLower(hn::Dup128VecFromValues(tag, bits, 0), hn::Set(tag, UINT64_MAX)));
#else
  for (std::size_t distance = 1; distance < kBlockBytes; distance *= 2) bits ^= bits << distance;
  return bits;
#endif
}

/// 64 bytes in registers.
class Block {
 public:
  static constexpr std::size_t kVectors = kBlockBytes / kLanes;

  HWY_INLINE explicit Block(const std::uint8_t* at) {
#pragma GCC unroll 4
    for (std::size_t index = 0; index < kVectors; ++index) vectors[index] = load(at + (index * kLanes));
  }

  /// The bytes that pass a test, which takes a Vector and gives a mask.
  template <typename Test>
  [[nodiscard]] HWY_INLINE Bits where(Test test) const {
    Bits bits = 0;
#pragma GCC unroll 4
    for (std::size_t index = 0; index < kVectors; ++index) {
      bits |= hn::BitsFromMask(kTag, hn::RebindMask(kTag, test(vectors[index]))) << (index * kLanes);
    }
    return bits;
  }

  [[nodiscard]] HWY_INLINE Bits equal(unsigned byte) const {
    return where([byte](Vector bytes) HWY_ATTR { return hn::Eq(bytes, splat(byte)); });
  }
  /// The bytes beyond ASCII count as negative.
  [[nodiscard]] HWY_INLINE Bits less(std::int8_t limit) const {
    return where([limit](Vector bytes)
                     HWY_ATTR { return hn::Lt(hn::BitCast(kSignedTag, bytes), hn::Set(kSignedTag, limit)); });
  }
  [[nodiscard]] HWY_INLINE Bits within(unsigned least, unsigned most) const {
    return where([=](Vector bytes) HWY_ATTR { return hn::Le(hn::Sub(bytes, splat(least)), splat(most - least)); });
  }
  [[nodiscard]] HWY_INLINE Bits among(const ByteSet& set) const {
    static constexpr std::array<std::uint8_t, 16> kRowBits{1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    return where([&set](Vector bytes) HWY_ATTR {
      return hn::TestBit(look_up(set.rows.data(), bytes), look_up(kRowBits.data(), hn::ShiftRight<4>(bytes)));
    });
  }

  /// Packs the chosen bytes together. It may write 64 bytes.
  HWY_INLINE void compress(Bits chosen, std::uint8_t* out) const;

  std::array<Vector, kVectors> vectors;
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL

HWY_INLINE Vector compressed(Vector bytes, Bits chosen) {
  return hn::CompressBits(bytes, reinterpret_cast<const std::uint8_t*>(&chosen));
}

HWY_INLINE void Block::compress(Bits chosen, std::uint8_t* out) const {
  hn::StoreU(compressed(vectors[0], chosen), kTag, out);
}

/// Writes `first` plus the number of each set bit. It may write 64 numbers.
HWY_INLINE void write_places(Bits chosen, std::uint32_t first, std::uint32_t* out) {
  const hn::ScalableTag<std::uint32_t> wide;
  const hn::Rebind<std::uint8_t, decltype(wide)> narrow;
  Vector numbers = compressed(hn::Iota(kTag, 0), chosen);
  const auto write_quarter = [&]() HWY_ATTR {
    hn::StoreU(hn::Add(hn::PromoteTo(wide, hn::ResizeBitCast(narrow, numbers)), hn::Set(wide, first)), wide, out);
    numbers = hn::SlideDownBlocks<1>(kTag, numbers);
    out += hn::Lanes(wide);
  };
  // Writing too many costs less than a branch that is mispredicted.
  write_quarter();
  write_quarter();
  if (HWY_LIKELY(std::popcount(chosen) <= 32)) return;
  write_quarter();
  write_quarter();
}

/// The same for bits of which at most 16 are set. It may write 16 numbers, and returns the end of those that count.
HWY_INLINE std::uint32_t* append_few_places(Bits chosen, std::uint32_t first, std::uint32_t* out) {
  const hn::ScalableTag<std::uint32_t> wide;
  const auto numbers =
      hn::ResizeBitCast(hn::Rebind<std::uint8_t, decltype(wide)>(), compressed(hn::Iota(kTag, 0), chosen));
  hn::StoreU(hn::Add(hn::PromoteTo(wide, numbers), hn::Set(wide, first)), wide, out);
  return out + std::popcount(chosen);
}

#else

// Without an instruction for it, bytes are compressed eight at a time. This has the numbers of each byte's set bits.
inline constexpr auto kSetBits = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    for (std::size_t rest = byte, count = 0; rest != 0; rest &= rest - 1) table[byte][count++] = std::countr_zero(rest);
  }
  return table;
}();
inline constexpr hn::FixedTag<std::uint8_t, 8> kEightBytes;

HWY_INLINE void Block::compress(Bits chosen, std::uint8_t* out) const {
  HWY_ALIGN std::array<std::uint8_t, kBlockBytes> bytes;
  for (std::size_t index = 0; index < kVectors; ++index) hn::Store(vectors[index], kTag, &bytes[index * kLanes]);
#pragma GCC unroll 8
  for (std::size_t at = 0; at < kBlockBytes; at += 8) {
    const auto some = static_cast<std::uint8_t>(chosen >> at);
    const auto numbers = hn::LoadU(kEightBytes, kSetBits[some].data());
    hn::StoreU(hn::TableLookupBytes(hn::LoadU(kEightBytes, &bytes[at]), numbers), kEightBytes, out);
    out += std::popcount(some);
  }
}

HWY_INLINE void write_places(Bits chosen, std::uint32_t first, std::uint32_t* out) {
  const hn::CappedTag<std::uint32_t, 8> wide;
  const hn::Rebind<std::uint8_t, decltype(wide)> narrow;
  auto start = hn::Set(wide, first);
#pragma GCC unroll 8
  for (std::size_t at = 0; at < kBlockBytes; at += 8) {
    const auto some = static_cast<std::uint8_t>(chosen >> at);
    for (std::size_t lane = 0; lane < 8; lane += hn::Lanes(wide)) {
      hn::StoreU(hn::Add(hn::PromoteTo(wide, hn::LoadU(narrow, &kSetBits[some][lane])), start), wide, out + lane);
    }
    start = hn::Add(start, hn::Set(wide, 8));
    out += std::popcount(some);
  }
}

HWY_INLINE std::uint32_t* append_few_places(Bits chosen, std::uint32_t first, std::uint32_t* out) {
  constexpr Bits kLast = Bits{1} << (kBlockBytes - 1);  // Spares std::countr_zero its branch for no bit.
  std::uint32_t* const end = out + std::popcount(chosen);
  // Writing too many costs less than a loop whose end is mispredicted.
  do {
#pragma GCC unroll 4
    for (int each = 0; each < 4; ++each, chosen &= chosen - 1) *out++ = first + std::countr_zero(chosen | kLast);
  } while (HWY_UNLIKELY(chosen != 0));
  return end;
}

#endif

}  // namespace dipper::formats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
