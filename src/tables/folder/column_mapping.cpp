#include <fmt/format.h>

#include <algorithm>

#include "engine/translation.h"
#include "scan/topic_writer.h"
#include "settings/files.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/partition_clause.h"

namespace dipper::tables {
namespace {

using hiveql::Insert;

void check_dynamic_keys(const CatalogScope& scope, const Insert& insert, const lake::Layout& layout,
                        const std::map<std::size_t, Value>& fixed) {
  const auto refuse = [&](const std::string& message, std::string hint) {
    throw Error(ErrorCode::InvalidArgument, message, Hint{std::move(hint)}, insert.table.position);
  };
  if (!insert.partition.empty() && insert.partition.size() < layout.keys.size()) {
    refuse(fmt::format("the PARTITION clause must name all {} keys of `{}`", layout.keys.size(), layout.name),
           "name a key without a value to take it from the query's last columns");
  }
  if (fixed.size() == layout.keys.size()) return;
  if (!fixed.empty() && fixed.rbegin()->first >= fixed.size()) {
    refuse(fmt::format("the key `{}` has a value, so the keys before it need one too",
                       layout.keys[fixed.rbegin()->first].name),
           "or select its value with the others");
  }
  if (insert.if_not_exists) refuse("IF NOT EXISTS needs a value for every key", "");
  if (!scope.settings.get(settings::kDynamicPartition)) {
    refuse("dynamic partitions are turned off", "give every key a value, or SET hive.exec.dynamic.partition=true");
  }
  if (fixed.empty() && scope.settings.get(settings::kDynamicPartitionMode) == "strict") {
    refuse("in strict mode, at least one partition key needs a value",
           "SET hive.exec.dynamic.partition.mode=nonstrict");
  }
}

}  // namespace

engine::ColumnMapping column_mapping(const ReadScope& scope, const Insert& insert, const catalog::Table& files) {
  const std::shared_ptr<const lake::Layout> owner = layout_of(scope, files);
  const lake::Layout& layout = *owner;
  const std::map<std::size_t, Value> fixed = PartitionClause(scope, files, insert.partition).fixed();
  check_dynamic_keys(scope, insert, layout, fixed);
  engine::ColumnMapping mapping{layout.all_columns()};
  mapping.given = listed_columns(insert, mapping.columns, layout.columns.size());
  for (std::size_t key = 0; key < layout.keys.size(); ++key) {
    const std::size_t column = layout.columns.size() + key;
    const bool is_listed = std::ranges::count(mapping.given, column) > 0;
    if (fixed.contains(key) && is_listed) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("the key `{}` has a value, so it cannot be listed too", layout.keys[key].name),
                  insert.table.position);
    }
    if (fixed.contains(key)) mapping.fixed[column] = fixed.at(key);
    if (!fixed.contains(key) && !is_listed) mapping.given.push_back(column);
  }
  return mapping;
}

}  // namespace dipper::tables
