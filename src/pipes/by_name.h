#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hiveql/statement.h"
#include "tables/topic/pinned.h"

namespace dipper::pipes {

/// An INSERT whose query passes on the fields of a topic without DDL through `*`. A sample shows fields in no fixed
/// order, so each goes to the target's column of its name, and is decoded as that column's type.
struct ByName {
  /// Lists its columns, and selects just those.
  hiveql::Insert insert;
  /// Has a column for each of the target's that the query does not compute.
  tables::PinnedTopic source;
  /// The sampled fields that the target lacks, and the target's columns that the sample lacks.
  std::vector<std::string> left_out;
  std::vector<std::string> unseen;
  /// Whether a sampled field goes to the target.
  bool has_match = false;
};

/// Empty unless a `*` takes the source's fields to the query's result. `columns` are those of the target that an INSERT
/// can give. Throws Error.
std::optional<ByName> match_by_name(const tables::ReadScope& scope, const hiveql::Insert& insert,
                                    const tables::PinnedTopic& source, const std::vector<Field>& columns);

}  // namespace dipper::pipes
