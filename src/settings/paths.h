#pragma once

#include <array>

#include "settings/setting.h"

namespace dipper::settings {

inline constexpr Choice kPathDates{"dipper.path.dates", "auto", "auto|dmy|mdy",
                                   "Whether the day or the month comes first in a CSV file's dates."};
inline constexpr Choice kPathDecimal{"dipper.path.decimal", "auto", "auto|point|comma",
                                     "The mark before the fraction in a CSV file's numbers."};
inline constexpr Text kPathEncoding{"dipper.path.encoding", "UTF-8",
                                    "The encoding of a text file without a byte order mark."};
inline constexpr Choice kPathHeader{"dipper.path.header", "auto", "auto|true|false",
                                    "Whether a CSV file has [a header](querying-files.md#headers)."};
inline constexpr Number kPathSampleBytes{"dipper.path.sample.bytes", "4194304", 0, INT64_MAX,
                                         "How much text is read to find the columns and their types. 0 reads all."};
inline constexpr Number kPathSampleFiles{"dipper.path.sample.files", "1000", 0, INT32_MAX,
                                         "How many files are opened to find the columns. 0 opens all."};
inline constexpr Text kPathSeparator{"dipper.path.separator", "",
                                     "The separator of a CSV file's fields, or `tab`, `space` or `semicolon`. By "
                                     "default Dipper finds it."};
inline constexpr Text kPathStrings{"dipper.path.strings", "",
                                   "The columns of a CSV file that stay text, with commas between, or `*` for all."};
inline constexpr auto kPathSettings =
    std::to_array<const Setting*>({&kPathDates, &kPathDecimal, &kPathEncoding, &kPathHeader, &kPathSampleBytes,
                                   &kPathSampleFiles, &kPathSeparator, &kPathStrings});

}  // namespace dipper::settings
