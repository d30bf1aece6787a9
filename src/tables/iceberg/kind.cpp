// Tables whose rows are the files that Iceberg's metadata lists.
#include <fmt/format.h>

#include "common/strings/text.h"
#include "metastore/definitions.h"
#include "tables/iceberg/editor.h"
#include "tables/iceberg/operations.h"

namespace dipper::tables {
namespace {

void define_iceberg(const CatalogScope& /*scope*/, const hiveql::CreateTable& create, catalog::Table& table) {
  const auto refuse = [&](std::string_view what, std::string hint) {
    throw Error(ErrorCode::Unsupported, fmt::format("an Iceberg table {}", what), Hint{std::move(hint)},
                create.table.position);
  };
  if (create.temporary) refuse("cannot be TEMPORARY", "leave out TEMPORARY or STORED BY");
  if (create.buckets) refuse("takes no CLUSTERED BY", "write PARTITIONED BY SPEC (bucket(16, column))");
  if (create.format.delimited || (!create.format.serde.empty() && create.format.serde != metastore::kIcebergSerde)) {
    refuse("takes no ROW FORMAT", "its files are Parquet");
  }
  if (!create.format.stored_as.empty() && !create.format.stored_as.starts_with("org.apache.iceberg.")) {
    const bool is_parquet = lower(create.format.stored_as).find("parquet") != std::string::npos;
    table.properties["write.format.default"] = is_parquet ? "parquet" : create.format.stored_as;
  }
  // As in Hive, these are the table's own properties.
  table.properties.merge(std::exchange(table.serde_properties, {}));
  table.buckets.clear();
  table.external = true;
}

}  // namespace

const TableKind& iceberg_kind() {
  static const TableKind kKind{.noun = "Iceberg table",
                               .capabilities = {Capability::Snapshots},
                               .storage_handler = metastore::kIcebergHandler,
                               .source = iceberg_source,
                               .sink = iceberg_sink,
                               .define = define_iceberg,
                               .editor = iceberg_editor};
  return kKind;
}

}  // namespace dipper::tables
