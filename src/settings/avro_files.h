#pragma once

#include <array>

#include "settings/setting.h"

namespace dipper::settings {

inline constexpr Choice kAvroCodec{
    "avro.output.codec", "deflate", "deflate|snappy|zstandard|bzip2|null",
    "The codec of new [Avro files](avro-files.md#writing). The default applies only with `hive.exec.compress.output`. "
    "Also a table's property."};
inline constexpr auto kAvroFileSettings = std::to_array<const Setting*>({&kAvroCodec});

}  // namespace dipper::settings
