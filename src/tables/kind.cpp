#include "tables/kind.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/strings/text.h"
#include "metastore/definitions.h"
#include "settings/queries.h"
#include "tables/folder/file_tables.h"
#include "tables/iceberg/operations.h"
#include "tables/topic/topic.h"
#include "tables/view/view.h"

namespace dipper::tables {
namespace {

using catalog::Table;

/// The registry.
const std::map<Table::Kind, const TableKind*>& kinds() {
  static const std::map<Table::Kind, const TableKind*> kKinds{{Table::Kind::Topic, &topic_kind()},
                                                              {Table::Kind::Files, &folder_kind()},
                                                              {Table::Kind::View, &view_kind()},
                                                              {Table::Kind::Iceberg, &iceberg_kind()}};
  return kKinds;
}

}  // namespace

const TableKind& kind_of(const Table& table) { return *kinds().at(table.kind); }

Table::Kind kind_stored_by(const std::string& storage_handler, Position position) {
  if (storage_handler.empty()) return Table::Kind::Files;
  if (equals_ignoring_case(storage_handler, "iceberg")) return Table::Kind::Iceberg;
  for (const auto& [kind, entry] : kinds()) {
    if (entry->storage_handler ==
        (storage_handler == "kafka" ? metastore::kKafkaHandler : std::string_view(storage_handler))) {
      return kind;
    }
  }
  throw Error(ErrorCode::Unsupported, fmt::format("the storage handler {} is not supported", excerpt(storage_handler)),
              Hint{fmt::format("write STORED BY ICEBERG, or STORED BY '{}'", metastore::kKafkaHandler)}, position);
}

bool has(const Table& table, Capability capability) {
  return std::ranges::count(kind_of(table).capabilities, capability) > 0;
}

void require(const Table& table, Capability capability, std::string_view statement, Position position) {
  if (has(table, capability)) return refuse_unmanageable(table);
  const std::string_view noun = kind_of(table).noun;
  std::string hint;
  if (capability == Capability::Snapshots) hint = "that needs a table STORED BY ICEBERG";
  if (capability == Capability::Folders && has(table, Capability::Snapshots)) {
    hint = "its metadata lists its files and partitions: change them with INSERT, DELETE or OPTIMIZE TABLE";
  }
  throw Error(
      ErrorCode::Unsupported,
      fmt::format("`{}` is {} {}, which takes no {}", table.name, noun.starts_with('I') ? "an" : "a", noun, statement),
      Hint{hint}, position);
}

std::vector<Field> visible_fields(const CatalogScope& scope, const Table& table) {
  return kind_of(table).source(scope, table)->columns();
}

std::vector<Field> all_fields(const CatalogScope& scope, const Table& table) {
  return kind_of(table).source(scope, table)->all_columns();
}

Properties effective_properties(const CatalogScope& scope, const Table& table) {
  Properties properties = table.all_properties();
  std::erase_if(properties, [](const auto& entry) { return execution::is_for_lake(entry.first); });
  if (!has(table, Capability::Credentials)) properties.erase("kafka.bootstrap.servers");
  properties = scope.credentials.with_settings(properties);
  // A reader's zone would move times past a row filter.
  const bool is_servers = scope.settings.is_changed(settings::kTimeZone.key) && scope.policies.has_rules(table);
  properties[settings::kTimeZone.key] = (is_servers ? scope.settings.at_start().dialect() : scope.dialect).zone.name();
  return properties;
}

std::string display_name(const CatalogScope& scope, const Table& table) {
  return table.database == scope.context.database ? table.name : table.database + "." + table.name;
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

Error changed_meanwhile(const Table& table) {
  return {ErrorCode::Conflict, fmt::format("another statement changed the definition of `{}`", table.name),
          Hint{"nothing was written: run the statement again"}};
}

}  // namespace dipper::tables
