#pragma once

#include <string>
#include <vector>

#include "hiveql/statement.h"
#include "tables/kind.h"

/// Chooses and changes the format of a table of files, or of one of its partitions. Calls throw Error.
namespace dipper::tables {

/// Gives a new table the format that the clauses name. If the table has its model's format already, that stays, unless
/// the table is managed and Dipper does not write the format.
void choose_format(const CatalogScope& scope, const hiveql::FileFormat& clauses, bool has_location,
                   catalog::Table& table);

/// Applies SET FILEFORMAT, SET SERDE or SET SERDEPROPERTIES to a definition.
void change_format(const hiveql::FileFormat& clauses, catalog::Table& table);
/// The table's partitions as they must be stored so that each keeps its format when the table's changes.
std::vector<catalog::Partition> keeping_formats(const CatalogScope& scope, const catalog::Table& before,
                                                const catalog::Table& after);
/// Throws if columns are renamed, moved or dropped, and the files of some partitions find them by name and those of
/// others by position. Only one of the two kinds would follow the change.
void check_columns_change(const CatalogScope& scope, const catalog::Table& before, const catalog::Table& after);
/// Checks and commits a registered partition's format. An empty format stands for the table's.
void set_partition_format(const WriteScope& scope, const catalog::Table& table, const std::string& partition,
                          const catalog::PartitionFormat& format);

/// Whether the table's columns are those of an Avro schema in its properties.
bool has_avro_schema(const catalog::Table& table);
/// Replaces `avro.schema.url` by the schema's text, so that the engine and Spark's workers need not fetch it.
void fetch_avro_schema(const CatalogScope& scope, Properties& properties);
/// An Avro table's columns: those of its schema, or of the schema that is made from the declared columns.
std::vector<catalog::Column> avro_columns(const CatalogScope& scope, const catalog::Table& table);

}  // namespace dipper::tables
