#include "tables/folder/file_tables.h"

#include <fmt/format.h>

#include "common/strings/text.h"
#include "lake/layout.h"
#include "metastore/definitions.h"
#include "storage/path.h"

namespace dipper::tables {

using catalog::Table;

Error in_own_format(const Table& table, const catalog::Partition& partition) {
  if (!partition.format.unreadable.empty()) {
    return {ErrorCode::Unsupported,
            fmt::format("the partition {} of `{}` is stored like {}, which Dipper cannot read", partition.name,
                        table.name, partition.format.unreadable),
            Hint{"write it again in Hive or Spark, or leave it out by comparing its keys with constants"}};
  }
  return {ErrorCode::Unsupported,
          fmt::format("the partition {} of `{}` has another format than the table, so it can only be read or replaced",
                      partition.name, table.name),
          Hint{"INSERT OVERWRITE it with its own rows, which gives it the table's format; or leave it out by comparing "
               "its keys with constants"}};
}

bool owns_files(const Table& table) {
  return !table.external || boolean_property(table.properties, "external.table.purge", false);
}

std::vector<catalog::Partition> partitions_of(catalog::Catalog& catalog, const Table& table,
                                              const catalog::PartitionFilter& filter) {
  return table.partition_keys.empty() ? std::vector<catalog::Partition>(1)
                                      : catalog.partitions().list(table.id, filter);
}

std::string root_of(const Table& table) { return table.hidden ? storage::parent(table.location) : table.location; }

std::string folder_of(const Table& table, const catalog::Partition& partition) {
  return partition.location.empty() ? storage::child(table.location, partition.name) : partition.location;
}

catalog::Partition partition_at(const Table& table, const std::string& name, const std::string& folder) {
  return {name, folder == storage::child(table.location, name) ? "" : folder};
}

void forget_statistics(catalog::Catalog& catalog, const Table& table) {
  std::optional<Table> stored = catalog.tables().find(table.database, table.name);
  if (stored && metastore::erase_statistics(stored->properties)) catalog.tables().put(*stored);
}

}  // namespace dipper::tables
