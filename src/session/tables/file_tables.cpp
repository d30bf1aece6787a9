#include "session/tables/file_tables.h"

#include <fmt/format.h>

#include "common/strings/text.h"
#include "lake/layout.h"
#include "metastore/definitions.h"
#include "storage/path.h"

namespace dipper::session {

using catalog::Table;

void require_files(const Table& table, std::string_view statement, Position position) {
  if (table.kind == Table::Kind::Files) return refuse_unmanageable(table);
  throw Error(ErrorCode::Unsupported,
              fmt::format("`{}` is a {}, which takes no {}", table.name,
                          table.kind == Table::Kind::View ? "view" : "Kafka table", statement),
              position);
}

void refuse_unreadable(const Table& table, std::optional<Position> position) {
  if (table.unreadable.empty()) return;
  throw Error(ErrorCode::Unsupported, fmt::format("`{}` is {}, which Dipper cannot read", table.name, table.unreadable),
              Hint{"in the engine that made it, copy it to an external table STORED AS PARQUET"}, position);
}

void refuse_unwritable(const Table& table) {
  if (table.unwritable.empty()) return;
  throw Error(ErrorCode::Unsupported,
              fmt::format("`{}` is {}, which Dipper can only read", table.name, table.unwritable),
              Hint{"the engine that made it would misread Dipper's files: write there, or to another table"});
}

void refuse_unmanageable(const Table& table) {
  if (!metastore::has_more_than_files(table)) return;
  throw Error(ErrorCode::Unsupported,
              fmt::format("`{}` is {}, which Dipper cannot change", table.name, table.unreadable),
              Hint{"do that in the engine that made it"});
}

Error in_own_format(const Table& table, const catalog::Partition& partition) {
  return {ErrorCode::Unsupported,
          fmt::format("the partition {} of `{}` has another format than the table", partition.name, table.name),
          Hint{"write it again in Hive or Spark, or leave it out by comparing its keys with constants"}};
}

bool owns_files(const Table& table) {
  return !table.external || boolean_property(table.properties, "external.table.purge", false);
}

std::vector<catalog::Partition> partitions_of(catalog::Catalog& catalog, const Table& table,
                                              const catalog::PartitionFilter& filter) {
  return table.partition_keys.empty() ? std::vector<catalog::Partition>(1) : catalog.partitions(table.id, filter);
}

std::string root_of(const Table& table) { return table.hidden ? storage::parent(table.location) : table.location; }

std::string folder_of(const Table& table, const catalog::Partition& partition) {
  return partition.location.empty() ? storage::child(table.location, partition.name) : partition.location;
}

catalog::Partition partition_at(const Table& table, const std::string& name, const std::string& folder) {
  return {name, folder == storage::child(table.location, name) ? "" : folder};
}

std::string choose_serde(const hiveql::FileFormat& format, bool has_location, bool external, const NoticeSink& notice) {
  const std::string stored_as = lower(format.stored_as);
  const bool has_row_format = format.delimited || !format.serde.empty();
  const bool says_parquet =
      stored_as == "parquet" || stored_as == "parquetfile" || stored_as.ends_with(".mapredparquetinputformat") ||
      stored_as.ends_with(".deprecatedparquetinputformat") || stored_as.ends_with(".parquetinputformat");
  const bool says_text = stored_as == "textfile" || stored_as.ends_with(".textinputformat");
  if (says_parquet && !format.serde.empty() && format.serde != lake::kParquetSerde) {
    throw Error(ErrorCode::InvalidArgument, "a Parquet table takes no other SerDe", Hint{"leave out ROW FORMAT"});
  }
  if (says_parquet || (stored_as.empty() && !has_row_format && !has_location)) return std::string(lake::kParquetSerde);
  if (stored_as == "jsonfile") return std::string(lake::kJsonSerde);
  if (says_text || stored_as.empty()) return format.serde.empty() ? std::string(lake::kDelimitedSerde) : format.serde;
  const bool says_orc = stored_as == "orc" || stored_as == "orcfile" || stored_as.ends_with(".orcinputformat");
  if (says_orc && !external) {
    notice("Dipper has no ORC, so the table is stored as Parquet");
    return std::string(lake::kParquetSerde);
  }
  throw Error(ErrorCode::Unsupported,
              says_orc ? "Dipper cannot read or write ORC files"
                       : fmt::format("the format {} is not supported", excerpt(format.stored_as)),
              Hint{"use STORED AS PARQUET or TEXTFILE, and convert any files to that"});
}

void forget_statistics(catalog::Catalog& catalog, const Table& table) {
  std::optional<Table> stored = catalog.find_table(table.database, table.name);
  if (stored && metastore::erase_statistics(stored->properties)) catalog.put_table(*stored);
}

Error changed_meanwhile(const Table& table) {
  return {ErrorCode::Conflict, fmt::format("another statement changed the definition of `{}`", table.name),
          Hint{"nothing was written: run the statement again"}};
}

}  // namespace dipper::session
