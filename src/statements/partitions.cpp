// Adds, drops, renames, moves and lists partitions.
#include <fmt/format.h>

#include <algorithm>

#include "common/overloaded.h"
#include "engine/partition_values.h"
#include "lake/partition_format.h"
#include "lake/partition_name.h"
#include "settings/files.h"
#include "statements/iceberg/ddl.h"
#include "statements/statements.h"
#include "storage/path.h"
#include "tables/folder/dimension_events.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/folder/formats.h"
#include "tables/folder/partition_clause.h"

namespace dipper::statements {
namespace {

using catalog::Partition;
using catalog::Table;
using hiveql::AlterPartitions;
using hiveql::Expr;

/// One ALTER TABLE's changes to the partitions of a locked table.
class Editor {
 public:
  Editor(const WriteScope& scope, tables::Transaction& transaction, const Table& table)
      : scope_(scope),
        transaction_(transaction),
        table_(table),
        catalog_(scope.stores.catalog_of(table)),
        others_(scope, {table}) {}

  void operator()(const AlterPartitions::Add& add) {
    std::vector<std::string> names;
    for (const auto& [spec, location] : add.partitions) {
      names.push_back(tables::PartitionClause(scope_, table_, spec).name());
    }
    const std::map<std::string, Partition> stored = catalog_.partitions().find_all(table_.id, names);
    auto next_name = names.begin();
    for (const auto& [spec, location] : add.partitions) {
      const std::string& name = *next_name++;
      if (stored.contains(name) || placed_.contains(name)) {
        if (add.if_not_exists) continue;
        throw already_there(name, spec);
      }
      // A relative location is within the table's.
      const bool is_relative = !location.starts_with('/') && location.find(":/") == std::string::npos;
      const std::string given = is_relative ? storage::uri(storage::child(table_.location, location)) : location;
      place(name, location.empty() ? storage::child(table_.location, name) : scope_.stores.locate(given));
    }
  }

  void operator()(const AlterPartitions::Drop& drop) {
    std::vector<std::string> folders;
    for (const hiveql::PartitionSpec& spec : drop.partitions) {
      if (const auto bare = std::ranges::find(spec, "", &hiveql::PartitionTerm::comparison); bare != spec.end()) {
        throw Error(ErrorCode::Syntax, fmt::format("the key `{}` needs a value here", bare->key), bare->position);
      }
      const std::vector<Partition> matches = tables::PartitionClause(scope_, table_, spec).matching();
      if (matches.empty() && !drop.if_exists && !scope_.settings.get(settings::kDropIgnoresMissing)) {
        throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no such partition", table_.name),
                    Hint{"write DROP IF EXISTS PARTITION"}, spec[0].position);
      }
      for (const Partition& partition : matches) {
        if (removed_.insert(partition.name).second) folders.push_back(tables::folder_of(table_, partition));
      }
    }
    if (!tables::owns_files(table_) || scope_.writes.keeps_files) return;
    check_unshared(folders);
    if (!drop.purge) transaction_.use_trash("DROP PARTITION");
    remove_folders(scope_, transaction_, table_, folders, others_);
  }

  void operator()(const AlterPartitions::Rename& rename) {
    const Partition from = tables::PartitionClause(scope_, table_, rename.from).registered();
    const std::string name = tables::PartitionClause(scope_, table_, rename.to).name();
    if (catalog_.partitions().find(table_.id, name)) throw already_there(name, rename.to);
    removed_.insert(from.name);
    const std::string folder = tables::folder_of(table_, from);
    const bool files_move = !table_.external && from.location.empty();
    if (files_move) check_unshared({folder});
    place(name, files_move ? storage::child(table_.location, name) : folder);
    placed_.at(name).format = from.format;
    if (files_move) move_folder(scope_, transaction_, table_, folder, table_, storage::child(table_.location, name));
  }

  void operator()(const AlterPartitions::SetLocation& set) {
    const Partition moved = tables::PartitionClause(scope_, table_, set.partition).registered();
    place(moved.name, scope_.stores.locate(set.location));
    placed_.at(moved.name).format = moved.format;
  }

  void record() {
    for (const std::string& name : removed_) catalog_.partitions().remove(table_.id, name);
    for (const auto& [name, partition] : placed_) catalog_.partitions().put(table_.id, partition);
    tables::forget_statistics(catalog_, table_);
  }

 private:
  [[nodiscard]] Error already_there(const std::string& name, const hiveql::PartitionSpec& spec) const {
    return {ErrorCode::AlreadyExists, fmt::format("`{}` already has the partition {}", table_.name, name),
            Hint{"drop it first, or write ADD IF NOT EXISTS"}, spec[0].position};
  }

  void place(const std::string& name, const std::string& folder) {
    check_folder(scope_, folder);
    others_.check_placing(table_, folder);
    if (folder != storage::child(table_.location, name)) tables::remark_on_location(scope_, folder);
    transaction_.at(table_.location).make_folder(table_.location, folder);
    placed_[name] = tables::partition_at(table_, name, folder);
  }

  /// Refuses to remove a folder that holds files of a partition that stays, or lies within that one's.
  void check_unshared(const std::vector<std::string>& folders) {
    const std::set<std::string> going(folders.begin(), folders.end());
    for (const Partition& partition : catalog_.partitions().list(table_.id, {})) {
      if (removed_.contains(partition.name)) continue;
      const auto refuse = [&](const std::string& folder) {
        throw Error(ErrorCode::InvalidArgument,
                    fmt::format("{} also holds the files of the partition {}", folder, partition.name),
                    Hint{"give one of them another folder with SET LOCATION"});
      };
      const std::string own = tables::folder_of(table_, partition);
      for (std::string outer = own; outer != "/"; outer = storage::parent(outer)) {
        if (going.contains(outer)) refuse(outer);
      }
      const auto inner = going.lower_bound(own + "/");
      if (inner != going.end() && storage::is_within(*inner, own)) refuse(*inner);
    }
  }

  const WriteScope& scope_;
  tables::Transaction& transaction_;
  const Table& table_;
  catalog::Catalog& catalog_;
  tables::OtherTables others_;
  std::set<std::string> removed_;
  std::map<std::string, Partition> placed_;
};

/// SHOW PARTITIONS with its WHERE, ORDER BY and LIMIT, as a query of the names and their keys' values.
hiveql::Query listing_query(const hiveql::ShowPartitions& show, const PartitionListing& listing) {
  const std::vector<Field>& keys = listing.keys;
  // No statement can spell a name in capitals, so no key has this one.
  const Expr name_column{hiveql::Name{"NAME"}};
  hiveql::Values values;
  for (const auto& [name, key_values] : listing.partitions) {
    std::vector<Expr>& row = values.rows.emplace_back(1, Expr{hiveql::Literal{Kind::String, name}});
    for (const Value& value : key_values) {
      const Type& type = keys[row.size() - 1].type;
      const Expr text{value.is_null() ? hiveql::Literal()
                                      : hiveql::Literal{Kind::String, engine::key_text(value, type)}};
      row.push_back({hiveql::Cast{hiveql::Box(text), type}});
    }
  }
  hiveql::Source source{.rows = hiveql::Box(hiveql::Query{.first = std::move(values)}),
                        .alias = show.table.name,
                        .column_aliases = {"NAME"}};
  for (const Field& key : keys) source.column_aliases.push_back(key.name);
  hiveql::Query query{
      .first = hiveql::Box(hiveql::Select{
          .items = {{name_column}}, .from = hiveql::Box(hiveql::From{std::move(source)}), .where = show.where}),
      .order_by = show.order_by,
      .limit = show.where ? INT64_MAX : show.limit.value_or(INT64_MAX)};
  query.order_by.push_back({hiveql::Box(name_column)});
  return query;
}

/// The values are left out unless the statement uses them.
PartitionListing registered_partitions(const ReadScope& scope, const Table& table, const hiveql::ShowPartitions& show) {
  PartitionListing listing{tables::fields_of(table.partition_keys)};
  if (listing.keys.empty()) return listing;
  for (const Partition& partition : tables::PartitionClause(scope, table, show.partition).matching()) {
    auto& [name, values] = listing.partitions.emplace_back(partition.name, std::vector<Value>());
    if (show.where || !show.order_by.empty()) values = engine::key_values(name, listing.keys);
  }
  return listing;
}

}  // namespace

Result run(const WriteScope& scope, const AlterPartitions& alter) {
  const Table table = scope.names.require_table(alter.table);
  require(table, Capability::Folders, "PARTITION clause", alter.table.position);
  const auto set_format = [&](const AlterPartitions::SetFormat& set) {
    const Partition partition = tables::PartitionClause(scope, table, set.partition).registered();
    Table stored_as = lake::with_format(table, partition.format);
    tables::change_format(set.format, stored_as);
    tables::set_partition_format(scope, table, partition.name, lake::format_of(stored_as));
  };
  const auto edit = [&](const auto& action) {
    tables::Transaction transaction(scope);
    transaction.lock({table});
    Editor editor(scope, transaction, table);
    editor(action);
    transaction.at(table.location).redefine(table.location);
    transaction.commit([&] { editor.record(); });
  };
  std::visit(Overloaded{set_format, edit}, alter.action);
  if (std::holds_alternative<AlterPartitions::Drop>(alter.action)) erase_orphaned_events(scope, table);
  return {};
}

Result run(const ReadScope& scope, const hiveql::ShowPartitions& show) {
  const Table table = scope.names.require_table(show.table);
  const PartitionListing listing = has(table, Capability::Snapshots) ? iceberg_partitions(scope, table, show.partition)
                                                                     : registered_partitions(scope, table, show);
  if (listing.keys.empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("`{}` is not a partitioned table", table.name),
                Hint{has(table, Capability::Offsets) ? "DESCRIBE EXTENDED lists a topic's partitions" : ""},
                show.table.position);
  }
  std::vector<std::string> names;
  for (const auto& [name, values] : listing.partitions) names.push_back(name);
  if (names.empty() || (!show.where && show.order_by.empty())) {
    names.resize(std::min<std::size_t>(names.size(), show.limit.value_or(INT64_MAX)));
    return execution::line_result("partition", names);
  }
  if (show.where && show.limit) scope.context.notice("as in Hive, LIMIT has no effect on SHOW PARTITIONS with WHERE");
  Result result = answer(scope, listing_query(show, listing));
  result.columns[0].name = result.headings[0] = "partition";
  return result;
}

}  // namespace dipper::statements
