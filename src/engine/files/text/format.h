#pragma once

#include "engine/files/format.h"

namespace dipper::engine::duck {

inline constexpr const char* kTextScan = "text_table";

const FileFormat& text_format();

// The declaration below is for use within this folder only.
void register_text_scan(duckdb::ExtensionLoader& loader);

}  // namespace dipper::engine::duck
