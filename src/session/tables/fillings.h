#pragma once

#include "session/state.h"

/// Which of a table's columns an INSERT gives. These throw Error.
namespace dipper::session {

/// The keys without a value come last, unless the INSERT's column list places them.
engine::ColumnMapping column_mapping(State& state, const hiveql::Insert& insert, const catalog::Table& files);
engine::ColumnMapping column_mapping(const hiveql::Insert& insert, const scan::Table& topic);
bool gives_values(const engine::ColumnMapping& mapping, const scan::Table& topic);

}  // namespace dipper::session
