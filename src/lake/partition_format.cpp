#include "lake/partition_format.h"

#include <utility>

namespace dipper::lake {

catalog::PartitionFormat format_of(const catalog::Table& table) {
  return {table.serde, table.serde_properties, table.input_format, table.output_format, table.unreadable};
}

catalog::Table with_format(catalog::Table table, const catalog::PartitionFormat& format) {
  if (format == catalog::PartitionFormat()) return table;
  table.serde = format.serde;
  table.serde_properties = format.serde_properties;
  table.input_format = format.input_format;
  table.output_format = format.output_format;
  table.unreadable = format.unreadable;
  return table;
}

catalog::PartitionFormat unless_tables(catalog::PartitionFormat format, const catalog::Table& table) {
  catalog::PartitionFormat tables = format_of(table);
  // Other files describe themselves, and Hive reads Avro by the table's schema.
  if (!storage_format_of(table.serde).takes_row_format()) tables.serde_properties = format.serde_properties;
  return format == tables ? catalog::PartitionFormat() : std::move(format);
}

std::string with_article(const StorageFormat& format) {
  const bool has_vowel = format.title.find_first_of("AEIOU") == 0;
  return std::string(has_vowel ? "an " : "a ").append(format.title);
}

}  // namespace dipper::lake
