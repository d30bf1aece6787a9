#pragma once

#include <nlohmann/json.hpp>

#include "server/web/call.h"
#include "server/web/lags.h"

/// Lists what a user may see of the catalog, the cluster and the jobs. Each reply has `notices` too. Calls throw Error.
namespace dipper::server::web {

HttpReply list_databases(const Call& call);
HttpReply list_tables(const Call& call);
HttpReply describe_table(const Call& call);
HttpReply list_topics(const Call& call);
HttpReply list_jobs(const Call& call);
HttpReply show_job_log(const Call& call);
HttpReply list_pipes(const Call& call, const Lags& lags);
HttpReply list_indexes(const Call& call);
HttpReply complete_word(const Call& call);

/// An array with an object for each row.
nlohmann::json objects_of(const execution::Result& result);

}  // namespace dipper::server::web
