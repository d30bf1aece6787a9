#pragma once

#include <boost/endian/conversion.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "formats/text/printout.h"

namespace dipper::formats {

/// Writes the lowest bytes of a number, highest first, and returns their end.
template <std::size_t kBytes>
char* write_big_endian(char* out, std::int64_t number) {
  const std::uint64_t swapped = boost::endian::native_to_big(static_cast<std::uint64_t>(number) << (64 - (8 * kBytes)));
  std::memcpy(out, &swapped, kBytes);
  return out + kBytes;
}

template <std::size_t kBytes>
void print_big_endian(Printout& out, std::int64_t number) {
  out.advance_to(write_big_endian<kBytes>(out.room(kBytes), number));
}

}  // namespace dipper::formats
