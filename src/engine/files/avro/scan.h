#pragma once

#include <memory>

#include "engine/files/split_scan.h"

namespace dipper::engine::duck {

inline constexpr const char* kAvroScan = "avro_table";

/// Throws Error if files of the plan have records, but none has any of the table's columns. A plan that is then
/// serialised remembers the outcome, so a task that sees only some of the files does not judge by those.
void require_avro_column(const FilePlan& plan, const Cancellation& cancellation);

/// Cuts Avro files at their sync markers, and reads each by its own schema.
std::unique_ptr<SplitSource> start_avro_scan(const SplitRequest& request);

}  // namespace dipper::engine::duck
