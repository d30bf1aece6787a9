#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "common/types/type.h"
#include "engine/row_stream.h"

namespace dipper::engine {

/// Arrow's IPC formats. A file is a stream between a signature and an index, and is also known as Feather.
enum class ArrowForm : bool { Stream, File };

/// Passes all the rows to `write` in one of the formats, with the types of `export_schema`. With `is_live`, no row
/// waits for later rows. Returns the number of rows. Throws Error.
std::uint64_t write_arrow(const std::vector<Field>& columns, RowStream& rows, ArrowForm form, bool is_live,
                          const std::function<void(std::string_view)>& write);

}  // namespace dipper::engine
