#pragma once

#include <vector>

#include "engine/row_stream.h"
#include "formats/text/printout.h"
#include "formats/text/time_zone.h"

/// Rows as PostgreSQL sends them.
namespace dipper::server::postgres {

/// Makes each row a whole DataRow message. `is_binary` says for each column whether it takes the binary form.
engine::SharedEncoder data_row_encoder(std::vector<bool> is_binary, const formats::TimeZone& zone);

/// The shortest text that reads back as the `float4` or `float8`.
void print_real(formats::Printout& out, double number, bool is_float);

}  // namespace dipper::server::postgres
