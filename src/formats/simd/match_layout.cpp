// One pass finds each `":` and counts the bytes that could end or spoil a string. The fixed parts are then checked at
// those places, so that no step waits for the one before it.
#include "formats/simd/match_layout.h"

#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "common/text.h"
#include "formats/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/simd/match_layout.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace dipper::formats::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<std::uint8_t, Layout::kHeadBytes> kTag;
constexpr std::size_t kLanes = hn::MaxLanes(kTag);
constexpr std::size_t kWordBits = 64;

// Each of these tests a vector's worth of bytes.
HWY_INLINE auto equal(const std::uint8_t* at, char byte) { return hn::Eq(hn::LoadU(kTag, at), hn::Set(kTag, byte)); }
/// The bytes from `low` on, up to 128 of them. Only signed bytes compare in one step everywhere.
HWY_INLINE auto within(hn::Vec<decltype(kTag)> bytes, unsigned low, int count) {
  const hn::RebindToSigned<decltype(kTag)> tag;
  const auto moved = hn::BitCast(tag, hn::Add(bytes, hn::Set(kTag, static_cast<std::uint8_t>(0x80 - low))));
  return hn::RebindMask(kTag, hn::Lt(moved, hn::Set(tag, static_cast<std::int8_t>(count - 128))));
}

HWY_INLINE auto anchors_at(const std::uint8_t* at) { return hn::And(equal(at, '"'), equal(at + 1, ':')); }
HWY_INLINE auto marks_at(const std::uint8_t* at) {
  return hn::Or(hn::Or(equal(at, '"'), equal(at, '\\')), within(hn::LoadU(kTag, at), 0, ' '));
}
/// Also the bytes beyond ASCII.
HWY_INLINE auto suspects_at(const std::uint8_t* at) {
  const hn::RebindToSigned<decltype(kTag)> tag;
  const auto odd = hn::Lt(hn::BitCast(tag, hn::LoadU(kTag, at)), hn::Set(tag, ' '));
  return hn::Or(hn::Or(equal(at, '"'), equal(at, '\\')), hn::RebindMask(kTag, odd));
}
/// Digits, letters, and `-./`.
HWY_INLINE auto token_bytes_at(const std::uint8_t* at) {
  const auto bytes = hn::LoadU(kTag, at);
  return hn::Or(within(bytes, '-', 13), within(hn::Or(bytes, hn::Set(kTag, 0x20)), 'a', 26));
}

/// A bit for each of so many bytes that passes the test.
template <std::size_t kBytes, auto kTest>
HWY_INLINE std::uint64_t bits_at(const std::uint8_t* at) {
  std::uint64_t bits = 0;
#pragma GCC unroll 4
  for (std::size_t lane = 0; lane < kBytes; lane += kLanes) bits |= hn::BitsFromMask(kTag, kTest(at + lane)) << lane;
  return bits;
}

HWY_INLINE std::uint64_t low_bits(std::size_t count) {
  return count < kWordBits ? (std::uint64_t{1} << count) - 1 : UINT64_MAX;
}

/// Any number if there is none. Compilers make that case of std::countr_zero a branch, which would be mispredicted.
HWY_INLINE std::size_t lowest_bit(std::uint64_t bits) {
#if HWY_TARGET == HWY_AVX2
  return _tzcnt_u64(bits);
#else
  return std::countr_zero(bits | (std::uint64_t{1} << (kWordBits - 1)));
#endif
}

HWY_INLINE bool stands_at(const Layout::Fixed& fixed, const std::uint8_t* at) {
  std::uint64_t same = 0;
#pragma GCC unroll 4
  for (std::size_t lane = 0; lane < Layout::kHeadBytes; lane += kLanes) {
    same |= hn::BitsFromMask(kTag, hn::Eq(hn::LoadU(kTag, at + lane), hn::LoadU(kTag, &fixed.head[lane]))) << lane;
  }
  return (fixed.head_bits & ~same) == 0;
}

/// The slower count, for a record that is not all ASCII.
HWY_NOINLINE bool has_only_marks(std::string_view record, std::size_t marks) {
  for (std::size_t at = 0; at < record.size(); at += kWordBits) {
    marks -= std::popcount(bits_at<kWordBits, marks_at>(unsigned_data(record) + at) & low_bits(record.size() - at));
  }
  return marks == 0 && simdjson::validate_utf8(record);
}

HWY_NOINLINE bool rests_match(const Layout& layout, std::string_view record, const std::uint16_t* anchors) {
  return std::ranges::all_of(layout.parts, [&](const Layout::Fixed& fixed) {
    const std::size_t begin = *anchors++ - fixed.anchor;
    return fixed.rest.empty() || record.substr(begin + Layout::kHeadBytes).starts_with(fixed.rest);
  });
}

/// Takes the bytes of one word that lie `inside` the record.
HWY_INLINE void survey(const std::uint8_t* bytes, std::size_t at, std::uint64_t inside, std::size_t& suspects,
                       std::uint16_t*& anchors) {
  suspects += std::popcount(bits_at<kWordBits, suspects_at>(bytes + at) & inside);
  std::uint64_t bits = bits_at<kWordBits, anchors_at>(bytes + at) & inside;
  std::uint16_t* next = std::exchange(anchors, anchors + std::popcount(bits));
  // Writing too many costs less than a loop whose end is mispredicted.
  do {
#pragma GCC unroll 4
    for (int each = 0; each < 4; ++each, bits &= bits - 1) *next++ = at + lowest_bit(bits);
  } while (HWY_UNLIKELY(bits != 0));
}

bool matches(const Layout& layout, std::string_view record, Layout::Anchors& anchors) {
  const std::uint8_t* const bytes = unsigned_data(record);
  std::uint16_t* last = anchors.data();
  std::size_t suspects = 0;
  std::size_t at = 0;
  for (; at + kWordBits <= record.size(); at += kWordBits) survey(bytes, at, UINT64_MAX, suspects, last);
  if (at < record.size()) survey(bytes, at, low_bits(record.size() - at), suspects, last);
  *last = record.size();

  const Layout::Fixed* fixed = layout.parts.data();
  if (last - anchors.data() + 1 != std::ssize(layout.parts)) return false;
  if (std::cmp_not_equal(anchors[0], fixed->anchor) || !stands_at(*fixed, bytes)) return false;
  std::size_t marks = layout.marks;
  std::ptrdiff_t begin = fixed->size;
  for (const std::uint16_t* anchor = anchors.data(); anchor != last;) {
    const std::ptrdiff_t end = *++anchor - (++fixed)->anchor;
    if (HWY_UNLIKELY(end <= begin || !stands_at(*fixed, bytes + end))) return false;
    if (bytes[begin] == '"') {
      if (HWY_UNLIKELY(end == begin + 1 || bytes[end - 1] != '"')) return false;
      marks += 2;
    } else if (HWY_UNLIKELY(begin + std::countr_one(bits_at<Layout::kHeadBytes, token_bytes_at>(bytes + begin)) <
                            end)) {
      return false;
    }
    begin = end + fixed->size;
  }
  if (layout.has_long_part && !rests_match(layout, record, anchors.data())) return false;
  return suspects == marks || has_only_marks(record, marks);
}

}  // namespace
}  // namespace dipper::formats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dipper::formats {

HWY_EXPORT(matches);

Layout::Fixed::Fixed(std::string_view whole, std::size_t quote)
    : size(std::ssize(whole)),
      anchor(static_cast<std::ptrdiff_t>(quote)),
      rest(whole.substr(std::min(whole.size(), kHeadBytes))) {
  const std::string_view first = whole.substr(0, kHeadBytes);
  std::ranges::copy(first, head.begin());
  head_bits = (std::uint64_t{1} << first.size()) - 1;
}

LayoutMatcher layout_matcher() {
  if (!hwy::GetChosenTarget().IsInitialized()) hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  return HWY_DYNAMIC_POINTER(matches);
}

}  // namespace dipper::formats
#endif
