#pragma once

#include <duckdb.hpp>

#include "common/types/type.h"
#include "formats/text/time_zone.h"

namespace dipper::engine::duck::orcfile {

/// Converts a file's values to the scalar type that the table now has, as Hive's reader of ORC does. `zone` is the
/// session's. Returns false if a value became NULL because the type cannot hold it.
[[nodiscard]] bool convert_stored(duckdb::Vector& source, const Type& from, duckdb::Vector& target, const Type& to,
                                  const formats::TimeZone& zone, idx_t rows);

}  // namespace dipper::engine::duck::orcfile
