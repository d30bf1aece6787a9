#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "metastore/wire.h"

/// Converts between a metastore's objects and the catalog's definitions, for both the client and the server.
namespace dipper::metastore {

inline constexpr std::string_view kKafkaHandler = "org.apache.hadoop.hive.kafka.KafkaStorageHandler";
inline constexpr std::string_view kIcebergHandler = "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler";
inline constexpr std::string_view kIcebergSerde = "org.apache.iceberg.mr.hive.HiveIcebergSerDe";

/// Whether a parameter summarises the files, and so is stale after a write. Hive answers some queries from statistics.
bool is_statistic(std::string_view key);
/// Returns whether any statistic was erased.
bool erase_statistics(Properties& parameters);
/// Whether dropping the table takes more than removing its definition and its folders.
bool has_more_than_files(const catalog::Table& table);

std::vector<catalog::Column> columns_and_keys(const catalog::Table& table);
/// Such as `EXTERNAL_TABLE`.
std::string table_type(const catalog::Table& table);

catalog::Database database_from(const Record& record);
/// Each `revised` overload keeps the record's fields that the definition does not cover. `record` may be empty.
Record revised(Record record, const catalog::Database& database);

/// Converts any table, and marks a table that Dipper cannot read as unreadable. The result's id is 0.
catalog::Table table_from(const Record& record);
Record record_of(const catalog::Table& table, const std::string& owner);
/// Changes only what differs between the two definitions.
Record revised(Record record, const catalog::Table& before, const catalog::Table& after);

/// Throws InvalidArgument unless the record has a value for each partition key.
catalog::Partition partition_from(const Record& record, const catalog::Table& table);
/// The partition takes its columns from `table_record`, and its format too unless it has its own.
Record record_of(const catalog::Partition& partition, const catalog::Table& table, const Record& table_record);
Record revised(Record record, const catalog::Partition& partition, const catalog::Table& table);

}  // namespace dipper::metastore
