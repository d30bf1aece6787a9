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

}  // namespace
}  // namespace dipper::formats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dipper::formats {

HWY_EXPORT(find);

std::size_t find_bytes(std::string_view text, std::string_view needle) {
  return HWY_DYNAMIC_DISPATCH(find)(text, needle);
}

}  // namespace dipper::formats
#endif
