#pragma once

#include <array>

#include "settings/setting.h"

namespace dipper::settings {

/// How the table properties begin in which pipes keep their positions.
inline constexpr const char* kPipePositionPrefix = "dipper.pipe.position.";

inline constexpr Flag kPipeCompacts{
    "dipper.pipe.compact", true,
    "A pipe [merges the small files](iceberg-pipes.md#what-a-pipe-maintains) of its table."};
inline constexpr Flag kPipeExpires{"dipper.pipe.expire.snapshots", true,
                                   "A pipe expires snapshots, as its table's properties say."};
inline constexpr auto kIcebergPipeSettings = std::to_array<const Setting*>({&kPipeCompacts, &kPipeExpires});

}  // namespace dipper::settings
