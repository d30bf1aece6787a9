#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "iceberg/schema.h"
#include "tables/kind.h"

/// Keeps masks, row filters and column grants with an Iceberg table's columns, whichever engine renames them. Each
/// records the field ids that its names had. A name whose field has been dropped means whatever has that name now.
namespace dipper::tables {

/// By name, in lower case. A nested field's name has its parents' names in front, with dots between.
using FieldIds = std::map<std::string, std::int32_t>;

/// The ids in the statement's metadata. Empty unless the table is an Iceberg table.
FieldIds field_ids_of(const CatalogScope& scope, const catalog::Table& table);
/// 0 if there is no such column.
std::int32_t field_id_of(const FieldIds& ids, const std::string& column);
/// Makes the mask record the ids, which must be those of the names that it uses.
void record_field_ids(catalog::Mask& mask, FieldIds ids);

/// The rule with the names that its fields have in `ids`. Throws InvalidArgument if a renamed field may be meant in a
/// place where the rule cannot be rewritten with certainty.
security::Rule with_current_names(security::Rule rule, const std::string& table, const FieldIds& ids);

/// Stores the table's masks and column grants under their columns' current names. Call in a transaction, before any of
/// them is looked up by a column's name.
void follow_renamed_columns(const CatalogScope& scope, const catalog::Table& table);
/// Throws InvalidArgument if the change of schema would leave a mask or a row filter without a field that it needs.
void check_policies_survive(const CatalogScope& scope, const catalog::Table& table, const iceberg::Schema& before,
                            const iceberg::Schema& after);

}  // namespace dipper::tables
