#pragma once

#include <cstddef>
#include <string>

#include "common/types/decimal.h"

namespace dipper {

/// The fewest bytes that hold a number in two's complement, as Java's BigInteger counts them.
inline std::size_t signed_width(Int128 number) {
  std::size_t width = 1;
  for (; number > 127 || number < -128; number >>= 8) ++width;
  return width;
}

/// The lowest `width` bytes of a number, in big-endian order.
inline std::string big_endian(Int128 number, std::size_t width) {
  std::string bytes;
  while (width-- > 0) bytes += static_cast<char>(number >> (8 * width));
  return bytes;
}

}  // namespace dipper
