#pragma once

#include <duckdb/common/multi_file/base_file_reader.hpp>

#include <cstddef>
#include <optional>

#include "formats/text/time_zone.h"

namespace dipper::engine::duck {

/// Hive stores an INT96 time as an instant, and names the zone whose clock showed it in the footer. Empty for any other
/// column or writer. The reader must be of Parquet. Throws InvalidArgument for an unknown zone.
std::optional<formats::TimeZone> writer_zone(const duckdb::BaseFileReader& reader, std::size_t column);

}  // namespace dipper::engine::duck
