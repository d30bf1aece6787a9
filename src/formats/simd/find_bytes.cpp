#include "formats/simd/find_bytes.h"

#include <bit>

#include "common/strings/text.h"
#include "formats/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/simd/find_bytes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "formats/simd/block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dipper::formats::HWY_NAMESPACE {
namespace {

/// Tests three of the needle's bytes at many places at once, and the others only where those fit.
std::size_t find(std::string_view text, std::string_view needle) {
  const std::size_t middle = needle.size() / 2;
  const std::size_t last = needle.size() - 1;
  const Vector first_byte = splat(needle[0]);
  const Vector middle_byte = splat(needle[middle]);
  const Vector last_byte = splat(needle[last]);
  for (std::size_t at = 0; at + last < text.size(); at += kLanes) {
    const std::uint8_t* const bytes = unsigned_data(text) + at;
    const auto fits = hn::And(hn::And(hn::Eq(load(bytes), first_byte), hn::Eq(load(bytes + middle), middle_byte)),
                              hn::Eq(load(bytes + last), last_byte));
    for (Bits places = hn::BitsFromMask(kTag, fits); HWY_UNLIKELY(places != 0); places &= places - 1) {
      const std::size_t place = at + std::countr_zero(places);
      if (place < text.size() && text.substr(place).starts_with(needle)) return place;
    }
  }
  return std::string_view::npos;
}

PlainRow cut(std::string_view row, char separator, std::span<std::uint32_t> ends) {
  std::size_t count = 0;
  Bits faults = 0;
  Bits beyond_ascii = 0;
  // What the byte before the block was. The row's start counts as a separator.
  Bits was_inside = 0;
  Bits was_separator = 1;
  Bits was_closing = 0;
  for (std::size_t at = 0; at < row.size(); at += kBlockBytes) {
    const Block block(unsigned_data(row) + at);
    const Bits own = low_bits(row.size() - at);
    const Bits quotes = block.equal('"') & own;
    const Bits inside = between_pairs(quotes) ^ was_inside;
    const Bits separators = block.equal(static_cast<unsigned char>(separator)) & own & ~inside;
    faults |= quotes & inside & ~advance(separators, was_separator);
    faults |= advance(quotes & ~inside, was_closing) & own & ~separators;
    beyond_ascii |= block.less(0) & own;
    was_inside = 0 - (inside >> (kBlockBytes - 1));
    for (Bits rest = separators; rest != 0; rest &= rest - 1, ++count) {
      if (count < ends.size()) ends[count] = at + std::countr_zero(rest);
    }
  }
  if (count < ends.size()) ends[count] = row.size();
  return {(faults | was_inside) == 0, beyond_ascii == 0, count + 1};
}

}  // namespace
}  // namespace dipper::formats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dipper::formats {

HWY_EXPORT(find);
HWY_EXPORT(cut);

std::size_t find_bytes(std::string_view text, std::string_view needle) {
  return HWY_DYNAMIC_DISPATCH(find)(text, needle);
}

PlainRow cut_plain_row(std::string_view row, char separator, std::span<std::uint32_t> ends) {
  return HWY_DYNAMIC_DISPATCH(cut)(row, separator, ends);
}

}  // namespace dipper::formats
#endif
