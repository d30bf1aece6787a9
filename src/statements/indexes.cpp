// CREATE, ALTER, DROP and SHOW for indexes.
#include "tables/topic/indexes.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/random_id.h"
#include "common/strings/text.h"
#include "hiveql/printer.h"
#include "settings/queries.h"
#include "settings/topics.h"
#include "statements/statements.h"
#include "tables/topic/topic.h"
#include "tables/transaction.h"

namespace dipper::statements {
namespace {

catalog::Table indexable_table(const CatalogScope& scope, const hiveql::TableName& name) {
  catalog::Table table = scope.names.require_table(name);
  if (!has(table, Capability::Offsets)) {
    throw Error(ErrorCode::Unsupported,
                fmt::format("`{}` is not a Kafka table, and only those take an index", table.name),
                Hint{has(table, Capability::Query)
                         ? "index the Kafka table that the view reads"
                         : "partition it, or sort its rows: Parquet files keep the least and greatest of their values"},
                name.position);
  }
  if (table.temporary) {
    throw Error(ErrorCode::Unsupported, fmt::format("`{}` is temporary, so it cannot take an index", table.name),
                Hint{"declare it without TEMPORARY"}, name.position);
  }
  return table;
}

std::optional<catalog::Index> find_index(const CatalogScope& scope, const catalog::Table& table,
                                         const std::string& name) {
  const std::vector<catalog::Index> indexes = scope.catalog.indexes().list(table.id);
  const auto found = std::ranges::find(indexes, name, &catalog::Index::name);
  return found == indexes.end() ? std::nullopt : std::optional(*found);
}

catalog::Index require_index(const CatalogScope& scope, const hiveql::TableName& table_name, const std::string& name) {
  const catalog::Table table = indexable_table(scope, table_name);
  if (std::optional<catalog::Index> index = find_index(scope, table, name)) return std::move(*index);
  std::vector<std::string> names;
  for (const catalog::Index& index : scope.catalog.indexes().list(table.id)) names.push_back(index.name);
  throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no index `{}`", table.name, name),
              suggest(name, names, fmt::format("SHOW INDEXES ON {} lists them", hiveql::print(table_name))));
}

int gram_bytes_of(const hiveql::CreateIndex& create) {
  constexpr const char* kKey = "dipper.ngram.bytes";
  const bool takes_it = create.kind == hiveql::CreateIndex::Kind::Ngram;
  for (const auto& [key, value] : create.properties) {
    if (key == kKey && takes_it) continue;
    throw Error(ErrorCode::UnknownName, fmt::format("this index has no property {}", excerpt(key)),
                Hint{fmt::format("the only one is {}, for NGRAM", kKey)});
  }
  return takes_it ? static_cast<int>(integer_property(create.properties, kKey, 4, 2, 8)) : 0;
}

/// Without an id, a topic cannot be told from a later one of its name.
void require_topic_id(const ReadScope& scope, const scan::Table& topic) {
  if (scope.snapshots.topics().snapshot(topic).info.topic.id != kafka::TopicId{}) return;
  throw Error(ErrorCode::Unsupported, fmt::format("topic '{}' has no id, which an index needs", topic.topic()),
              Hint{"upgrade the brokers to Kafka 2.8 or later"});
}

void build(const ReadScope& scope, const catalog::Index& index, const hiveql::TableName& name) {
  ByteLocks locks = scope.stores.lake().locks();
  wait_for_lock(scope, fmt::format("another build of `{}`", index.name),
                [&] { return lake::try_lock_name(locks, index.id); });
  // The other build may have reached past this statement's snapshot.
  scope.snapshots.renew_topics();
  scan::Definition definition = compile_topic(scope, scope.names.require_table(name))->definition();
  for (const auto& [key, value] : index.settings) definition.properties[key] = value;
  const scan::Table topic(std::move(definition), scope.context.notice_once(), scope.context.cancellation);
  const scan::Index compiled = compile_index(scope, index, topic);
  require_topic_id(scope, topic);
  scan::refresh_index(compiled, topic, scope.snapshots.topics(), scope.context.instance.database().threads(),
                      scope.settings.get(settings::kIndexVerify));
  // It may have been dropped meanwhile.
  remove_dropped_indexes(scope);
}

std::vector<Value> index_row(const ReadScope& scope, const catalog::Index& index, const scan::Table& topic,
                             bool is_restricted) {
  std::vector<Value> row{Value::of_text(index.name), Value::of_text(index.gram_bytes > 0 ? "NGRAM" : "BLOOM"),
                         Value::of_text(join(index.columns, ", ")),
                         index.every_seconds > 0 ? Value::of_integer(index.every_seconds) : Value()};
  if (is_restricted) return row;
  try {
    const scan::Index compiled = compile_index(scope, index, topic);
    const scan::IndexUse use = scan::inspect_index(compiled, topic, scope.snapshots.topics());
    const char* condition = use.covered < use.offsets ? "behind" : "current";
    if (use.stale_files > 0) condition = "stale";
    if (use.damaged_files > 0) condition = "damaged";
    row.push_back(Value::of_text(condition));
    for (const std::int64_t number :
         {use.covered, use.offsets - use.covered, static_cast<std::int64_t>(use.bytes),
          static_cast<std::int64_t>(use.files), static_cast<std::int64_t>(use.stale_files + use.damaged_files)}) {
      row.push_back(Value::of_integer(number));
    }
    if (const auto skipped = scope.context.session->last_skipped(compiled.folder)) {
      row.push_back(Value::of_integer(*skipped));
    }
  } catch (const Error& error) {
    scope.context.cancellation.check();
    scope.context.notice(fmt::format("the state of `{}` is unknown: {}", index.name, error.what()));
  }
  return row;
}

std::vector<Field> index_columns() {
  return {{"name", Kind::String},
          {"kind", Kind::String},
          {"columns", Kind::String},
          {"every_seconds", Kind::BigInt},
          {"state", Kind::String},
          {"covered_offsets", Kind::BigInt},
          {"uncovered_offsets", Kind::BigInt},
          {"bytes", Kind::BigInt},
          {"files", Kind::BigInt},
          {"skipped_files", Kind::BigInt},
          {"last_skipped_offsets", Kind::BigInt}};
}

std::vector<std::vector<Value>> index_rows(const ReadScope& scope, const catalog::Table& table) {
  std::vector<std::vector<Value>> rows;
  const std::vector<catalog::Index> indexes = scope.stores.catalog_of(table).indexes().list(table.id);
  if (indexes.empty()) return rows;
  const std::shared_ptr<const scan::Table> topic = compile_topic(scope, table);
  const bool is_restricted = scope.policies.is_restricted(table);
  for (const catalog::Index& index : indexes) {
    rows.emplace_back(index_row(scope, index, *topic, is_restricted)).resize(index_columns().size());
  }
  return rows;
}

}  // namespace

Result run(const ReadScope& scope, const hiveql::CreateIndex& create) {
  constexpr std::size_t kMaxColumns = 16;
  const catalog::Table table = indexable_table(scope, create.table);
  const std::shared_ptr<const scan::Table> topic = compile_topic(scope, table);
  catalog::Index index{.table_id = table.id,
                       .name = create.name,
                       .id = random_id(),
                       .gram_bytes = gram_bytes_of(create),
                       .every_seconds = create.every_seconds,
                       .settings = {{settings::kTimeZone.key, scope.dialect.zone.name()}}};
  if (create.columns.size() > kMaxColumns) {
    throw Error(ErrorCode::LimitExceeded, fmt::format("an index takes at most {} columns", kMaxColumns),
                Hint{"create several"});
  }
  for (const hiveql::Expr& column : create.columns) {
    tables::indexed_subject(column, *topic, index.gram_bytes > 0);
    if (std::ranges::count(index.columns, hiveql::print(column)) == 0) index.columns.push_back(hiveql::print(column));
  }
  if (create.if_not_exists && find_index(scope, table, create.name)) return {};
  if (!create.deferred) require_topic_id(scope, *topic);
  scope.stores.transact([&] {
    if (scope.names.require_table(create.table).id != table.id ||
        (create.if_not_exists && find_index(scope, table, index.name))) {
      throw Error(ErrorCode::Conflict, fmt::format("another statement changed `{}`", table.name));
    }
    if (!find_index(scope, table, index.name)) return scope.catalog.indexes().put(index);
    throw Error(ErrorCode::AlreadyExists, fmt::format("`{}` already has an index `{}`", table.name, index.name),
                Hint{"ALTER INDEX ... REBUILD brings it up to date"});
  });
  try {
    if (!create.deferred) build(scope, index, create.table);
  } catch (const Error&) {
    scope.context.notice(
        fmt::format("the index keeps what was built, and ALTER INDEX {} ON {} REBUILD goes on from there",
                    hiveql::quote_name(index.name), hiveql::print(create.table)));
    throw;
  }
  return {};
}

Result run(const ReadScope& scope, const hiveql::AlterIndex& alter) {
  if (!alter.every_seconds) {
    build(scope, require_index(scope, alter.table, alter.name), alter.table);
    return {};
  }
  scope.stores.transact([&] {
    catalog::Index index = require_index(scope, alter.table, alter.name);
    index.every_seconds = *alter.every_seconds;
    scope.catalog.indexes().put(index);
  });
  return {};
}

Result run(const CatalogScope& scope, const hiveql::DropIndex& drop) {
  scope.stores.transact([&] {
    if (drop.if_exists) {
      const std::optional<catalog::Table> table = scope.names.find_table(drop.table);
      if (!table || table->temporary || !find_index(scope, *table, drop.name)) return;
    }
    scope.catalog.indexes().remove(require_index(scope, drop.table, drop.name).table_id, drop.name);
  });
  remove_dropped_indexes(scope);
  return {};
}

Result run(const ReadScope& scope, const hiveql::ShowIndexes& show) {
  return execution::values_result(index_columns(), index_rows(scope, scope.names.require_table(show.table)));
}

Result show_all_indexes(const ReadScope& scope) {
  std::vector<std::vector<Value>> rows;
  for (const std::string& database : scope.names.database_names()) {
    for (const catalog::Table& table : scope.names.tables_in(database)) {
      for (std::vector<Value>& row : index_rows(scope, table)) {
        row.insert(row.begin(), {Value::of_text(database), Value::of_text(table.name)});
        rows.push_back(std::move(row));
      }
    }
  }
  std::vector<Field> columns = index_columns();
  columns.insert(columns.begin(), {{"database", Kind::String}, {"table", Kind::String}});
  return execution::values_result(columns, std::move(rows));
}

}  // namespace dipper::statements
