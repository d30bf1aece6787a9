#include "formats/simd/find_bytes.h"

#include <bit>

#include "common/text.h"
#include "formats/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/simd/find_bytes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace dipper::formats::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Tests three of the needle's bytes at many places at once, and the others only where those fit.
bool contains(std::string_view text, std::string_view needle) {
  const hn::CappedTag<std::uint8_t, 32> tag;
  const std::size_t middle = needle.size() / 2;
  const std::size_t last = needle.size() - 1;
  const auto first_byte = hn::Set(tag, needle[0]);
  const auto middle_byte = hn::Set(tag, needle[middle]);
  const auto last_byte = hn::Set(tag, needle[last]);
  for (std::size_t at = 0; at + last < text.size(); at += hn::Lanes(tag)) {
    const std::uint8_t* const bytes = unsigned_data(text) + at;
    const auto fits =
        hn::And(hn::And(hn::Eq(hn::LoadU(tag, bytes), first_byte), hn::Eq(hn::LoadU(tag, bytes + middle), middle_byte)),
                hn::Eq(hn::LoadU(tag, bytes + last), last_byte));
    for (std::uint64_t places = hn::BitsFromMask(tag, fits); HWY_UNLIKELY(places != 0); places &= places - 1) {
      const std::size_t place = at + std::countr_zero(places);
      if (place < text.size() && text.substr(place).starts_with(needle)) return true;
    }
  }
  return false;
}

}  // namespace
}  // namespace dipper::formats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dipper::formats {

HWY_EXPORT(contains);

bool contains_bytes(std::string_view text, std::string_view needle) {
  return HWY_DYNAMIC_DISPATCH(contains)(text, needle);
}

}  // namespace dipper::formats
#endif
