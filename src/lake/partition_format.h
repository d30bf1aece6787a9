#pragma once

#include <string>

#include "catalog/table.h"
#include "lake/storage_format.h"

/// As in Hive, a partition's files may be stored in another format than its table's.
namespace dipper::lake {

/// The table's own format.
catalog::PartitionFormat format_of(const catalog::Table& table);
/// The table as it would be with this format. An empty format changes nothing.
catalog::Table with_format(catalog::Table table, const catalog::PartitionFormat& format);
/// What a partition of the table stores for this format: nothing, if its files read as the table's do.
catalog::PartitionFormat unless_tables(catalog::PartitionFormat format, const catalog::Table& table);

/// Such as "an Avro".
std::string with_article(const StorageFormat& format);

}  // namespace dipper::lake
