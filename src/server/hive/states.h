#pragma once

#include <string_view>

#include "session/job.h"
#include "wire_types.h"

/// Converts errors and job states to the form that HiveServer2's clients read.
namespace dipper::server::hive {

/// The status of a failed call.
wire::Status failure_status(const Error& error);
/// The status of a failed statement. A missing table is reported in the words that clients look for.
wire::Status failure_status(const Error& error, std::string_view statement, bool was_compiled);

wire::StateReply state_reply(const session::Job& job, const session::Job::Status& status, std::string_view statement,
                             bool with_progress);

}  // namespace dipper::server::hive
