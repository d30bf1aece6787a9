#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "formats/json/wanted.h"
#include "formats/simd/match_layout.h"

namespace dipper::formats::json {

/// The layout of some records, which kReadPadding readable bytes must each follow. It points into the wanted places.
/// Empty if matching it would be no quicker than tokenizing them.
std::optional<Layout> layout_of(std::span<const std::string_view> records, Wanted& root);

}  // namespace dipper::formats::json
