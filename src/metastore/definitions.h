#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "metastore/wire.h"

/// Between a metastore's objects and the catalog's definitions. Both the client and the server use these.
namespace dipper::metastore {

inline constexpr std::string_view kKafkaHandler = "org.apache.hadoop.hive.kafka.KafkaStorageHandler";

/// Whether a parameter sums up the files, so that a write makes it untrue. Hive answers some queries from those alone.
bool is_statistic(std::string_view key);
/// True if there were any.
bool erase_statistics(Properties& parameters);
/// Whether dropping it takes more than removing its definition and its folders.
bool has_more_than_files(const catalog::Table& table);

std::vector<catalog::Column> columns_and_keys(const catalog::Table& table);
/// Such as `EXTERNAL_TABLE`.
std::string table_type(const catalog::Table& table);

catalog::Database database_from(const Record& record);
/// These keep whatever the record has beyond the definition. It may be empty.
Record revised(Record record, const catalog::Database& database);

/// Any table has a definition, which may say that Dipper cannot read it. Its id is 0.
catalog::Table table_from(const Record& record);
Record record_of(const catalog::Table& table, const std::string& owner);
/// Changes only what differs between the two definitions.
Record revised(Record record, const catalog::Table& before, const catalog::Table& after);

/// Throws InvalidArgument unless it has a value for each key.
catalog::Partition partition_from(const Record& record, const catalog::Table& table);
/// It takes its format from the table's record.
Record record_of(const catalog::Partition& partition, const catalog::Table& table, const Record& table_record);
Record revised(Record record, const catalog::Partition& partition, const catalog::Table& table);

}  // namespace dipper::metastore
