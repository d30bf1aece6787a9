#pragma once

#include <cstddef>

#include "common/types/decimal.h"

namespace dipper {

/// The bytes that a function which writes one number or time may overwrite, however short the text turns out.
inline constexpr std::size_t kScalarRoom = 96;

/// Plain notation with exactly `scale` digits after the point. Needs kScalarRoom bytes, and returns the text's end.
char* write_decimal(char* out, const Decimal& number);

}  // namespace dipper
