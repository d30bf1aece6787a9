#pragma once

#include <string_view>

#include "session/job.h"
#include "wire_types.h"

/// Errors and jobs' states as HiveServer2's clients take them.
namespace dipper::server::hive {

/// Of a call.
wire::Status failure_status(const Error& error);
/// Of a statement, in the words by which clients know a missing table.
wire::Status failure_status(const Error& error, std::string_view statement, bool was_compiled);

wire::StateReply state_reply(const session::Job& job, const session::Job::Status& status, std::string_view statement,
                             bool with_progress);

}  // namespace dipper::server::hive
