#pragma once

#include "tables/kind.h"

namespace dipper::tables {

/// Views. CREATE VIEW defines them, and the engine expands them.
const TableKind& view_kind();

}  // namespace dipper::tables
