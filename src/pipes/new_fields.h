#pragma once

#include <string>
#include <vector>

#include "pipes/plan.h"

namespace dipper::pipes {

/// What a pipe's target lacks, to hold every value in some records.
struct NewFields {
  /// These add the columns, and the fields of structs.
  std::vector<hiveql::AlterTable> changes;
  /// Each new column or field with its type, for the user.
  std::vector<std::string> names;
  /// The pipe's new `source`, if a key needs a column of another name. Otherwise empty.
  std::string pinned_source;
};

/// Reads every record of the part. A field that has been only NULL or empty gets no column yet. The plan must match its
/// columns by name. Throws Error.
NewFields find_new_fields(const ReadScope& scope, const PipePlan& plan, const scan::Plan& part);

}  // namespace dipper::pipes
