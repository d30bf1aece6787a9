#pragma once

#include <array>

#include "settings/setting.h"

namespace dipper::settings {

inline constexpr Flag kIcebergPrune{"dipper.iceberg.prune", true,
                                    "`false` opens every data file, whatever the manifests say about its rows."};
inline constexpr Text kIcebergSharedLocations{
    "dipper.iceberg.shared.locations", "",
    "Folders, with commas between them, in which [any Iceberg table may have files](iceberg-reading.md#on-a-server). "
    "Only the value that the server started with counts."};
inline constexpr auto kIcebergReadingSettings =
    std::to_array<const Setting*>({&kIcebergPrune, &kIcebergSharedLocations});

}  // namespace dipper::settings
