#pragma once

#include "engine/files/format.h"

namespace dipper::engine::duck {

inline constexpr const char* kOrcScan = "orc_table";

const FileFormat& orc_format();

namespace orcfile {

/// Throws Error if the plan's files have rows, and none of them has any of the table's columns.
void require_declared_column(const FilePlan& plan);

// The declaration below is for use within this folder only.
void register_scan(duckdb::ExtensionLoader& loader);

}  // namespace orcfile
}  // namespace dipper::engine::duck
