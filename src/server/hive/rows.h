#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "session/job.h"
#include "wire_types.h"

/// Converts results to the form that HiveServer2's clients read.
namespace dipper::server::hive {

/// A type that the client cannot read is described as STRING.
wire::Schema schema_of(const execution::Result& result, bool has_headings, std::int32_t version);

struct Fetched {
  std::vector<wire::Column> columns;
  std::int64_t count = 0;
};
/// Fetches up to `most` rows; fewer if the rows are large or slow to come, and none only at the end. Throws Error.
Fetched fetch_rows(session::Job& job, std::int64_t most);
Fetched line_rows(std::vector<std::string> lines);

}  // namespace dipper::server::hive
