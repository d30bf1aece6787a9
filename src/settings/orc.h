#pragma once

#include <array>

#include "settings/setting.h"

namespace dipper::settings {

// ORC files. Each is also a table's property.
inline constexpr Flag kOrcUsesIndex{"hive.optimize.index.filter", true,
                                    "Queries skip parts of [ORC files](orc.md) by their statistics and Bloom filters."};
inline constexpr Text kOrcBloomColumns{
    "orc.bloom.filter.columns", "",
    "The columns that get Bloom filters in new files, with commas between, or `*` for all of them."};
inline constexpr Text kOrcBloomRate{"orc.bloom.filter.fpp", "0.01",
                                    "How often a Bloom filter may pass a value that its row group lacks."};
inline constexpr Choice kOrcCompress{"orc.compress", "SNAPPY", "NONE|ZLIB|SNAPPY|LZO|LZ4|ZSTD|BROTLI",
                                     "The codec of new files. Dipper cannot write `LZO` or `BROTLI`."};
inline constexpr Number kOrcCompressSize{"orc.compress.size", "262144", 1024, 8388607,
                                         "The bytes that are compressed at a time."};
inline constexpr Choice kOrcCompressionStrategy{"orc.compression.strategy", "SPEED", "SPEED|COMPRESSION",
                                                "`COMPRESSION` makes smaller files, more slowly."};
inline constexpr Text kOrcDictionaryShare{
    "orc.dictionary.key.threshold", "0.8",
    "A text column gets a dictionary if at most this share of its values are distinct. 0 turns dictionaries off."};
inline constexpr Flag kOrcByPosition{"orc.force.positional.evolution", false,
                                     "A file's columns are matched by their positions, whatever their names."};
inline constexpr Number kOrcPositionLevels{
    "orc.force.positional.evolution.level", "1", 1, INT32_MAX,
    "How many levels of structs are matched by position, where the columns are the first."};
inline constexpr Flag kOrcAssumesProleptic{
    "orc.proleptic.gregorian.default", false,
    "A file from Java that names no calendar has Gregorian dates before 1582, and not Julian ones."};
inline constexpr Number kOrcStride{"orc.row.index.stride", "10000", 0, INT32_MAX,
                                   "The rows of a row group. A smaller number than 1000 counts as 1000."};
inline constexpr Number kOrcStripeRows{"orc.stripe.row.count", "250000", 1, INT32_MAX,
                                       "A stripe ends once it has this many rows, or 32 MiB before compression."};
inline constexpr auto kOrcSettings = std::to_array<const Setting*>(
    {&kOrcUsesIndex, &kOrcBloomColumns, &kOrcBloomRate, &kOrcCompress, &kOrcCompressSize, &kOrcCompressionStrategy,
     &kOrcDictionaryShare, &kOrcByPosition, &kOrcPositionLevels, &kOrcAssumesProleptic, &kOrcStride, &kOrcStripeRows});

}  // namespace dipper::settings
