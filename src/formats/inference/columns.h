#pragma once

#include <string>
#include <vector>

#include "formats/format.h"
#include "formats/inference/learner.h"

namespace dipper::formats::inference {

/// The members of Kafka Connect's wrapper, which are columns only for a query that names them.
inline constexpr std::string_view kPayload = "payload";
inline constexpr std::string_view kSchema = "schema";

/// The columns that hold what was found, with the properties that read them. Values that are no objects get the one
/// column `value`. No column has a `reserved` name. The types' origins name `table`.
/// `members` are those of the wrapper that come last as columns of their own. A key in `names` keeps the name that
/// it has there.
Declaration declare(const Findings& findings, const std::vector<Field>& reserved, const std::string& table = {},
                    const std::vector<std::string>& members = {}, const Properties& names = {});

}  // namespace dipper::formats::inference
