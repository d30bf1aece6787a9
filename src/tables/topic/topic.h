#pragma once

#include "scan/plan.h"
#include "tables/kind.h"

namespace dipper::tables {

/// Tables over Kafka topics. Calls throw Error.
const TableKind& topic_kind();

/// Checks a Kafka table's definition, and makes it ready to be scanned. No broker is contacted.
std::shared_ptr<const scan::Table> compile_topic(const CatalogScope& scope, const catalog::Table& table);
/// Compiles a Kafka table with `properties` overriding the table's own.
std::shared_ptr<const scan::Table> compile_with(const CatalogScope& scope, catalog::Table table,
                                                const Properties& properties);
/// A source that reads only some offsets. Throws Conflict if the table no longer names the topic of `part`.
std::unique_ptr<TableSource> source_of_part(const catalog::Table& table, std::shared_ptr<const scan::Plan> part);

/// Which of a Kafka table's columns an INSERT gives.
engine::ColumnMapping column_mapping(const hiveql::Insert& insert, const scan::Table& topic);
/// Whether the INSERT gives `__value`, the record's raw bytes.
bool gives_values(const engine::ColumnMapping& mapping, const scan::Table& topic);
std::unique_ptr<TableSink> topic_sink(const WriteScope& scope, InsertQueries& queries,
                                      const std::vector<catalog::Table>& targets);

}  // namespace dipper::tables
