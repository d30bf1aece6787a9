// OPTIMIZE TABLE and EXPIRE_SNAPSHOTS.
#include "tables/iceberg/maintenance.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/strings/text.h"
#include "engine/translation.h"
#include "engine/typing/convert_value.h"
#include "iceberg/data_files.h"
#include "iceberg/files.h"
#include "statements/statements.h"
#include "tables/iceberg/operations.h"
#include "tables/iceberg/source.h"

namespace dipper::statements {
namespace {

using hiveql::Box;
using hiveql::Expr;
using iceberg::TableMetadata;
using iceberg::TableScan;
using DataFiles = std::vector<lake::DataFile>;

Result counts_result(const std::vector<std::pair<std::string, std::size_t>>& counts) {
  std::vector<Field> columns;
  std::vector<Value> row;
  for (const auto& [name, count] : counts) {
    columns.push_back({name, Kind::BigInt});
    row.push_back(Value::of_integer(static_cast<std::int64_t>(count)));
  }
  return execution::values_result(columns, {row});
}

/// Milliseconds since 1970.
std::int64_t expiry_time(const ReadScope& scope, const Expr& expr) {
  const engine::Typed given = engine::evaluate_constant(expr, scope.binder, scope.dialect);
  if (given.is_known() && (given.type.is_time() || given.type.is_text())) {
    const Value time = engine::convert_value(given.constant.value(), given.type, Kind::Instant, scope.dialect.zone);
    if (!time.is_null()) return time.integer() / 1000;
  }
  throw Error(ErrorCode::WrongType, "EXPIRE_SNAPSHOTS needs a time such as '2031-04-09 12:00:00', or snapshots' ids",
              expr.position);
}

/// Empty unless the expression is an id, or a string of ids.
std::optional<std::set<std::int64_t>> snapshot_ids(const ReadScope& scope, const Expr& expr) {
  const engine::Typed given = engine::evaluate_constant(expr, scope.binder, scope.dialect);
  if (given.is_known() && given.type.is_integer()) return std::set{given.constant.value().integer()};
  if (!given.is_known() || !given.type.is_text()) return std::nullopt;
  std::set<std::int64_t> ids;
  for (const std::string_view item : split(given.constant.value().text(), ',')) {
    const std::optional<std::int64_t> id = parse_number<std::int64_t>(trim(item));
    if (!id) return std::nullopt;
    ids.insert(*id);
  }
  return ids;
}

iceberg::Expiry expiry_of_ids(const TableMetadata& table, std::set<std::int64_t> ids) {
  for (const std::int64_t id : ids) {
    if (table.find_snapshot(id)) continue;
    throw Error(ErrorCode::UnknownName, fmt::format("the table has no snapshot {}", id),
                Hint{"the table's `snapshots` lists them"});
  }
  for (const auto& [name, ref] : table.refs) {
    if (!ids.contains(ref.snapshot_id)) continue;
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("the snapshot {} cannot expire, because the {} {} points at it", ref.snapshot_id,
                            ref.is_branch ? "branch" : "tag", excerpt(name)));
  }
  return {std::move(ids)};
}

/// A snapshot that a branch or a tag points at stays.
iceberg::Expiry expiry_between(const TableMetadata& table, std::int64_t from, std::int64_t to) {
  iceberg::Expiry expiry;
  for (const iceberg::SnapshotPtr& snapshot : table.snapshots) {
    if (from <= snapshot->timestamp_ms && snapshot->timestamp_ms <= to) expiry.snapshots.insert(snapshot->id);
  }
  for (const auto& [name, ref] : table.refs) expiry.snapshots.erase(ref.snapshot_id);
  return expiry;
}

std::function<iceberg::Expiry(const TableMetadata&)> choice_of(const ReadScope& scope,
                                                               const hiveql::ExpireSnapshots& expire) {
  if (expire.from) {
    return [from = expiry_time(scope, *expire.from), to = expiry_time(scope, *expire.to)](const TableMetadata& table) {
      return expiry_between(table, from, to);
    };
  }
  const auto ids = expire.argument ? snapshot_ids(scope, *expire.argument) : std::nullopt;
  if (expire.retain_last && (ids || *expire.retain_last < 1)) {
    throw Error(ErrorCode::InvalidArgument, "RETAIN LAST must be at least 1, and cannot follow snapshots' ids",
                expire.table.position);
  }
  if (ids) return [ids](const TableMetadata& table) { return expiry_of_ids(table, *ids); };
  iceberg::Retention retention{.retain_last = expire.retain_last};
  if (expire.argument) retention.older_than_ms = expiry_time(scope, *expire.argument);
  return
      [retention](const TableMetadata& table) { return iceberg::due_to_expire(table, retention, iceberg::now_ms()); };
}

Expr call_of(std::string function, std::vector<Expr> arguments) {
  return {hiveql::Call{std::move(function), std::move(arguments)}};
}

hiveql::Query query_of(const hiveql::TableName& table, hiveql::Select select) {
  select.from = Box(hiveql::From{{.rows = table, .position = table.position}});
  return {.first = Box(std::move(select))};
}

/// The files that hold a row which meets the statement's conditions.
DataFiles matching_files(const ReadScope& scope, const hiveql::OptimizeTable& optimize, DataFiles files) {
  Box<Expr> condition = optimize.where;
  for (const hiveql::PartitionTerm& term : optimize.partition) {
    if (!term.value) continue;
    const Expr equal = call_of("=", {Expr{hiveql::Name{term.key}, term.position}, *term.value});
    condition = Box(condition ? call_of("and", {*condition, equal}) : equal);
  }
  if (!condition) return files;
  const hiveql::Query query = query_of(
      optimize.table, {.distinct = true, .items = {{Expr{hiveql::Name{"input__file__name"}}}}, .where = condition});
  std::set<std::string> paths;
  for (const std::vector<Value>& row :
       scope.executor.values_of(scope.executor.job(engine::translate(query, scope.binder, scope.dialect)))) {
    paths.insert(iceberg::path_of(row[0].text()));
  }
  std::erase_if(files, [&](const lake::DataFile& file) { return !paths.contains(file.file.path); });
  return files;
}

/// The files that have deletes or an earlier spec, and the small files that have company in their partition.
DataFiles worth_rewriting(const TableMetadata& table, const DataFiles& files) {
  const std::uint64_t small_bytes = iceberg::target_file_bytes(table) / 4 * 3;
  const auto is_stale = [&](const lake::DataFile& file) {
    const iceberg::FileTask& task = TableScan::task_of(file);
    return !task.deletes.empty() || task.entry.file.spec_id != table.default_spec_id;
  };
  DataFiles chosen;
  for (DataFiles& group : tables::by_partition(files)) {
    std::erase_if(group,
                  [&](const lake::DataFile& file) { return !is_stale(file) && file.file.stamp.size > small_bytes; });
    if (group.size() > 1 || std::ranges::any_of(group, is_stale)) std::ranges::move(group, std::back_inserter(chosen));
  }
  return chosen;
}

/// The delete files that apply to some of the chosen files, and to none of the others.
std::vector<iceberg::ContentFile> spent_deletes(const DataFiles& all, const DataFiles& chosen) {
  std::map<std::string, iceberg::ContentFile> spent;
  std::set<std::int64_t> ids;
  for (const lake::DataFile& file : chosen) {
    ids.insert(file.id);
    for (const iceberg::EntryPtr& entry : TableScan::task_of(file).deletes) {
      spent.try_emplace(entry->file.location, entry->file);
    }
  }
  for (const lake::DataFile& file : all) {
    if (ids.contains(file.id)) continue;
    for (const iceberg::EntryPtr& entry : TableScan::task_of(file).deletes) spent.erase(entry->file.location);
  }
  std::vector<iceberg::ContentFile> deletes;
  for (auto& [location, file] : spent) deletes.push_back(std::move(file));
  return deletes;
}

/// Resolves a table's name to some of its files, and all other names as usual.
class SomeFiles final : public engine::Names {
 public:
  SomeFiles(engine::Names& others, hiveql::TableName name, std::shared_ptr<const lake::Table> rows)
      : others_(others), name_(std::move(name)), rows_(std::move(rows)) {}

  engine::TableMeaning table(const hiveql::TableName& name, const std::string& database,
                             engine::Definer* definer) override {
    if (name == name_ && definer == nullptr) return engine::FileTable{rows_};
    return others_.table(name, database, definer);
  }
  const engine::InferredColumns* inferred_columns(const scan::Table& topic) override {
    return others_.inferred_columns(topic);
  }
  engine::SoughtField::Outcome find_field(const engine::SoughtField& sought) override {
    return others_.find_field(sought);
  }
  bool complete_types(const Origin& origin) override { return others_.complete_types(origin); }
  std::shared_ptr<const engine::PipeRows> pipe(const hiveql::TableName& name, const std::string& database) override {
    return others_.pipe(name, database);
  }
  std::optional<engine::UserFunction> function(const std::string& name, const std::string& database) override {
    return others_.function(name, database);
  }
  std::vector<std::string> function_names() override { return others_.function_names(); }
  void check_cancelled() override { others_.check_cancelled(); }

 private:
  engine::Names& others_;
  hiveql::TableName name_;
  std::shared_ptr<const lake::Table> rows_;
};

engine::Translation rewritten_rows(const ReadScope& scope, const hiveql::OptimizeTable& optimize,
                                   const std::shared_ptr<const lake::Table>& rows) {
  if (optimize.order_by.empty()) return engine::all_rows(rows, scope.binder, scope.dialect);
  hiveql::Query query = query_of(optimize.table, {.items = {{Expr{hiveql::Star{}}}}});
  query.order_by = optimize.order_by;
  SomeFiles names(scope.binder, optimize.table, rows);
  engine::Dialect dialect = scope.dialect;
  dialect.refuses_unlimited_sorts = false;
  return engine::translate(query, names, dialect);
}

}  // namespace

Result run(const WriteScope& scope, const hiveql::ExpireSnapshots& expire) {
  const catalog::Table table = scope.names.require_table(expire.table);
  require(table, Capability::Snapshots, "EXPIRE_SNAPSHOTS", expire.table.position);
  const auto choose = choice_of(scope, expire);
  const tables::Expired expired =
      tables::expire_snapshots(scope, table, tables::metadata_of(scope, table), [&](const TableMetadata& metadata) {
        if (iceberg::may_delete_files(metadata)) return choose(metadata);
        throw Error(ErrorCode::InvalidArgument,
                    fmt::format("the snapshots of `{}` cannot expire, because its gc.enabled is false", table.name),
                    Hint{"set that property to true if no other table shares the files"}, expire.table.position);
      });
  if (expire.retain_last && !expire.argument && std::ssize(expired.metadata->snapshots) > *expire.retain_last) {
    scope.context.notice(
        "snapshots within history.expire.max-snapshot-age-ms stay; EXPIRE_SNAPSHOTS(current_timestamp) RETAIN LAST n "
        "expires those too");
  }
  return counts_result({{"expired_snapshots", expired.snapshots}, {"deleted_files", expired.files}});
}

Result run(const WriteScope& scope, const hiveql::OptimizeTable& optimize) {
  const catalog::Table table = scope.names.require_table(optimize.table);
  require(table, Capability::Snapshots, "OPTIMIZE", optimize.table.position);
  if (!optimize.kind.empty() && optimize.kind != "major" && optimize.kind != "minor" &&
      optimize.kind != "smart_optimize") {
    throw Error(ErrorCode::Unsupported, fmt::format("an Iceberg table has no compaction {}", excerpt(optimize.kind)),
                Hint{"write COMPACT 'major', or OPTIMIZE TABLE ... REWRITE DATA"}, optimize.table.position);
  }
  if (!optimize.properties.empty()) {
    throw Error(ErrorCode::Unsupported, "an Iceberg table's compaction takes no OVERWRITE TBLPROPERTIES",
                Hint{"the table's write.target-file-size-bytes sets the size of files"}, optimize.table.position);
  }
  const iceberg::MetadataPtr start = tables::metadata_of(scope, table);
  const std::shared_ptr<const lake::Table> rows = iceberg_rows(scope, table);
  const DataFiles all = rows->files(rows->partitions());
  DataFiles chosen = matching_files(scope, optimize, all);
  if (optimize.order_by.empty()) chosen = worth_rewriting(*start, chosen);
  std::ranges::stable_sort(chosen, {},
                           [](const lake::DataFile& file) { return TableScan::task_of(file).entry.sequence_number; });
  engine::Translation rewritten = rewritten_rows(scope, optimize, rows->only(chosen, /*is_exact=*/true));
  const std::vector<iceberg::ContentFile> deletes = spent_deletes(all, chosen);
  if (!chosen.empty()) tables::replace_files(scope, table, start, chosen, std::move(rewritten), deletes);
  return counts_result({{"rewritten_files", chosen.size()}, {"removed_delete_files", deletes.size()}});
}

}  // namespace dipper::statements
