// The calls of Spark's client, which is Hive 2.3's, and those of Dipper's own.
#include "server/metastore/methods.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "lake/partition_name.h"
#include "metastore/definitions.h"
#include "metastore/filter.h"
#include "metastore/iceberg_commit.h"

namespace dipper::server::metastore {
namespace {

using namespace dipper::metastore;
using catalog::KeyTest;
using catalog::Partition;
using catalog::Table;
using session::MetastoreHandler;

template <typename T>
Record result(const T& value) {
  return Record().set(kResult<T>, value);
}

/// One call. Most name a database in their first argument, and a table in their second.
struct Call {
  [[nodiscard]] std::string text(std::int16_t place) const { return arguments[at<std::string>(place)]; }
  [[nodiscard]] Record record(std::int16_t place) const { return arguments[at<Record>(place)]; }
  /// Decides from the delete-data flag in the field `place`, and from the context that may follow the flag.
  [[nodiscard]] session::Files files(std::int16_t place) const {
    if (!arguments[at<bool>(place)]) return session::Files::Kept;
    const Properties context = record(static_cast<std::int16_t>(place + 1))[at<Properties>(1)];
    return boolean_property(context, "ifPurge", false) ? session::Files::Purged : session::Files::Trashed;
  }
  [[nodiscard]] std::string database() const { return lower(text(1)); }
  [[nodiscard]] hiveql::TableName name() const { return {database(), lower(text(2))}; }
  [[nodiscard]] Table table() const { return handler.table(name()); }
  /// A request stands in the first argument, and has the arguments as its fields.
  [[nodiscard]] Call request() const { return {handler, record(1)}; }

  MetastoreHandler& handler;
  Record arguments;
};

/// The catalog keeps no times, so the id stands for one. It tells a table from a later one of the same name.
Record served(const Table& table) {
  return record_of(table, "dipper").set(wire::table::kCreated, static_cast<std::int32_t>(table.id));
}

Records served(const Table& table, const std::vector<Partition>& partitions) {
  const Record table_record = served(table);
  Records records;
  for (const Partition& partition : partitions) records.push_back(record_of(partition, table, table_record));
  return records;
}

Records tables_named(const Call& call) {
  Records records;
  for (const Table& table : call.handler.tables(call.database(), call.arguments[at<Names>(2)])) {
    records.push_back(served(table));
  }
  return records;
}

Record table_names(const Call& call, const std::string& pattern, const std::string& type = {}) {
  Names names;
  for (const Table& table : call.handler.table_names(call.database(), pattern)) {
    if (type.empty() || type == table_type(table)) names.push_back(table.name);
  }
  return result(names);
}

/// Iceberg's clients list their tables and views with this one filter.
Record table_names_by_filter(const Call& call) {
  const std::string filter = call.text(2);
  const std::vector<std::string_view> parts = split(filter, '"');
  if (parts.size() != 3 || trim(parts[0]) != "hive_filter_field_params__table_type like" || !trim(parts[2]).empty()) {
    throw Error(ErrorCode::Unsupported, fmt::format("the filter {} is not supported", excerpt(filter)));
  }
  Names names;
  for (const Table& table : call.handler.table_names(call.database(), "*")) {
    if (equals_ignoring_case(text_setting(table.properties, "table_type"), parts[1])) names.push_back(table.name);
  }
  return result(names);
}

/// An empty value matches any.
KeyTest beginning_with(const Names& values) {
  KeyTest test;
  for (std::size_t key = 0; key < values.size(); ++key) {
    if (!values[key].empty()) test.parts.push_back({.op = KeyTest::Operator::Equal, .key = key, .value = values[key]});
  }
  return test;
}

/// The limit follows what chooses the partitions.
std::vector<Partition> chosen(const Call& call, const Table& table, const KeyTest& test, std::int16_t limit_place) {
  std::vector<Partition> partitions = call.handler.partitions().list(table, test);
  const std::int16_t limit = call.arguments[at<std::int16_t>(limit_place)];
  if (limit >= 0 && call.arguments.has(limit_place)) partitions.resize(std::min<std::size_t>(partitions.size(), limit));
  return partitions;
}

Record partition_names(const Call& call, const KeyTest& test, std::int16_t limit_place) {
  Names names;
  for (const Partition& partition : chosen(call, call.table(), test, limit_place)) names.push_back(partition.name);
  return result(names);
}

Record get_partitions(const Call& call) {
  const Table table = call.table();
  return result(served(table, chosen(call, table, {}, 3)));
}

Record get_partitions_ps(const Call& call) {
  const Table table = call.table();
  return result(served(table, chosen(call, table, beginning_with(call.arguments[at<Names>(3)]), 4)));
}

Record get_partitions_by_filter(const Call& call) {
  const Table table = call.table();
  return result(served(table, chosen(call, table, parse_filter(call.text(3), table.partition_keys), 4)));
}

Record get_partitions_by_names(const Call& call) {
  const Table table = call.table();
  std::vector<session::PartitionHandler::Values> wanted;
  for (const std::string& name : call.arguments[at<Names>(3)]) wanted.push_back(lake::partition_values(name));
  return result(served(table, call.handler.partitions().find_all(table, wanted)));
}

Record get_partition(const Call& call) {
  const Table table = call.table();
  return result(served(table, {call.handler.partitions().find(table, call.arguments[at<Names>(3)])})[0]);
}

std::vector<Partition> partitions_from(const Records& records, const Table& table) {
  std::vector<Partition> partitions;
  for (const Record& record : records) partitions.push_back(partition_from(record, table));
  return partitions;
}

/// They name their table themselves.
Records add_partitions(const Call& call, const Records& records, bool if_not_exists) {
  if (records.empty()) return {};
  const Table table =
      call.handler.table({lower(records[0][wire::partition::kDatabase]), lower(records[0][wire::partition::kTable])});
  return served(table, call.handler.partitions().add(table, partitions_from(records, table), if_not_exists));
}

Record add_partition(const Call& call) { return result(add_partitions(call, {call.record(1)}, false).at(0)); }

Record alter_partitions(const Call& call, const Records& records) {
  const Table table = call.table();
  call.handler.partitions().alter(table, partitions_from(records, table));
  return {};
}

Record drop_partition(const Call& call, const Names& values) {
  call.handler.partitions().drop(call.table(), values, call.files(4));
  return result(true);
}

Record alter_table(const Call& call) {
  const Properties context = call.record(4)[at<Properties>(1)];
  const bool expects = find_property(context, kExpectedKey) == catalog::kMetadataLocation;
  call.handler.alter_table(call.name(), table_from(call.record(3)),
                           expects ? text_setting(context, kExpectedValue) : "");
  return {};
}

using Body = Record (*)(const Call&);

/// Many have a second form, with a last argument that Dipper passes over.
const std::map<std::string_view, Body>& bodies() {
  static const std::map<std::string_view, Body> kBodies{
      {"set_ugi", [](const Call& call) { return result(call.arguments[at<Names>(2)]); }},
      {"flushCache", [](const Call& /*call*/) { return Record(); }},
      {"get_config_value", [](const Call& call) { return result(call.text(2)); }},
      {"get_all_functions", [](const Call& /*call*/) { return result(Record::with(Records())); }},
      {"get_functions", [](const Call& /*call*/) { return result(Names()); }},
      {"get_function",
       [](const Call& call) -> Record { throw Error(ErrorCode::UnknownName, call.text(2) + " does not exist"); }},

      {"get_all_databases", [](const Call& call) { return result(call.handler.database_names("*")); }},
      {"get_databases", [](const Call& call) { return result(call.handler.database_names(call.text(1))); }},
      {"get_database", [](const Call& call) { return result(revised({}, call.handler.database(call.database()))); }},
      {"create_database",
       [](const Call& call) {
         call.handler.create_database(database_from(call.record(1)));
         return Record();
       }},
      {"alter_database",
       [](const Call& call) {
         call.handler.alter_database(call.database(), database_from(call.record(2)));
         return Record();
       }},
      {"drop_database",
       [](const Call& call) {
         call.handler.drop_database(call.database(), call.arguments[at<bool>(3)], call.files(2));
         return Record();
       }},

      {"get_all_tables", [](const Call& call) { return table_names(call, "*"); }},
      {"get_tables", [](const Call& call) { return table_names(call, call.text(2)); }},
      {"get_tables_by_type", [](const Call& call) { return table_names(call, call.text(2), call.text(3)); }},
      {"get_table_names_by_filter", table_names_by_filter},
      {"get_table", [](const Call& call) { return result(served(call.table())); }},
      {"get_table_req", [](const Call& call) { return result(Record::with(served(call.request().table()))); }},
      {"get_table_objects_by_name", [](const Call& call) { return result(tables_named(call)); }},
      {"get_table_objects_by_name_req",
       [](const Call& call) { return result(Record::with(tables_named(call.request()))); }},
      {"create_table",
       [](const Call& call) {
         call.handler.create_table(table_from(call.record(1)));
         return Record();
       }},
      {"alter_table", alter_table},
      {"drop_table",
       [](const Call& call) {
         call.handler.drop_table(call.name(), call.files(3));
         return Record();
       }},

      {"get_partition_names", [](const Call& call) { return partition_names(call, {}, 3); }},
      {"get_partition_names_ps",
       [](const Call& call) { return partition_names(call, beginning_with(call.arguments[at<Names>(3)]), 4); }},
      {"get_partitions", get_partitions},
      {"get_partitions_ps", get_partitions_ps},
      {"get_partitions_by_filter", get_partitions_by_filter},
      {"get_partitions_by_names", get_partitions_by_names},
      {"get_partition", get_partition},
      {"partition_name_has_valid_characters", [](const Call& /*call*/) { return result(true); }},
      {"add_partition", add_partition},
      {"add_partitions",
       [](const Call& call) {
         return result(static_cast<std::int32_t>(add_partitions(call, call.arguments[at<Records>(1)], false).size()));
       }},
      {"add_partitions_req",
       [](const Call& call) {
         return result(Record::with(add_partitions(call, call.record(1)[at<Records>(3)], call.record(1)[at<bool>(4)])));
       }},
      {"alter_partition", [](const Call& call) { return alter_partitions(call, {call.record(3)}); }},
      {"alter_partitions", [](const Call& call) { return alter_partitions(call, call.arguments[at<Records>(3)]); }},
      {"rename_partition",
       [](const Call& call) {
         call.handler.partitions().rename(call.table(), call.arguments[at<Names>(3)],
                                          call.record(4)[wire::partition::kValues]);
         return Record();
       }},
      {"drop_partition", [](const Call& call) { return drop_partition(call, call.arguments[at<Names>(3)]); }},
      {"drop_partition_by_name",
       [](const Call& call) { return drop_partition(call, lake::partition_values(call.text(3))); }},
  };
  return kBodies;
}

}  // namespace

Method find_method(std::string_view name) {
  for (const std::string_view ending : {"_with_environment_context", "_with_auth", "_with_cascade"}) {
    if (name.ends_with(ending)) name.remove_suffix(ending.size());
  }
  const auto found = bodies().find(name);
  if (found == bodies().end()) return nullptr;
  return
      [body = found->second](MetastoreHandler& handler, const Record& arguments) { return body({handler, arguments}); };
}

bool changes_something(std::string_view name) {
  return std::ranges::any_of(std::array{"add_", "alter_", "create_", "drop_", "rename_"},
                             [&](const char* verb) { return name.starts_with(verb); });
}

}  // namespace dipper::server::metastore
