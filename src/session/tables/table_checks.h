#pragma once

#include <vector>

#include "session/state.h"

/// What CREATE TABLE and ALTER TABLE share.
namespace dipper::session {

/// A table with only its name. Throws UnknownName for its database.
catalog::Table named(State& state, const hiveql::TableName& name);
/// The listed columns, or those that a schema gives a Kafka table that lists none.
std::vector<catalog::Column> columns_of(State& state, const catalog::Table& table);
/// Throws unless the table could be read and written. Takes the property EXTERNAL, as Hive does.
void check_definition(State& state, catalog::Table& table);
/// Adds or replaces it in its catalog, and returns its id.
std::int64_t store(State& state, const catalog::Table& table);
/// As `store`, for a table of files whose folder was claimed. Throws Conflict if its name has been taken since.
std::int64_t store_new(State& state, const catalog::Table& table);

}  // namespace dipper::session
