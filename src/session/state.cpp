#include "session/state.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "common/text.h"
#include "formats/schema/location.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "kafka/login_settings.h"
#include "lake/partition_name.h"
#include "session/file_tables.h"
#include "session/grants.h"
#include "session/spread.h"
#include "session/statements.h"
#include "session/stored_index.h"
#include "storage/path.h"

namespace dipper::session {

using catalog::Table;

State::State(std::shared_ptr<Workspace> of)
    : Preferences(of->preferences()),
      workspace(std::move(of)),
      service(workspace->service),
      connection(service.database().connect()),
      scratch_(workspace->scratch()) {}

void State::begin_statement() {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  dialect = settings.dialect();
  dialect.user = workspace->user.name;
  dialect.real_user = workspace->user.real_name;
  dialect.database = database;
  dialect.untyped_strings = has_untyped_strings;
  dialect.now = std::chrono::microseconds(now.time_since_epoch()).count();
  rows_written = 0;
  spark_.reset();
  const std::scoped_lock lock(counters_mutex_);
  file_counters = std::make_shared<lake::Counters>();
  scans = std::make_shared<scan::Context>(service.clusters(), cancellation, notice);
  tasks = std::make_shared<engine::TaskLedger>(scans, file_counters);
}

void State::finish_statement(bool has_succeeded) {
  release_tables();
  access.record();
  if (scans && access.restrictions() == 0) workspace->note_skipped(scans->skipped());
  if (const std::uint64_t bad = stats().bad_records; bad > 0 && has_succeeded) {
    notice(fmt::format("{} bad record{} skipped or read with NULLs; see dipper.bad.records, and a topic's `__error`",
                       bad, bad == 1 ? " was" : "s were"));
  }
}

Progress State::progress() {
  const std::scoped_lock lock(counters_mutex_);
  if (!scans || access.restrictions() > 0) return {};
  const scan::Counters& counters = scans->counters();
  return {counters.records_read, counters.offsets_planned, counters.splits_done,
          std::max<std::uint64_t>(counters.splits_planned, counters.splits), tasks->progress()};
}

Stats State::stats() {
  const std::scoped_lock lock(counters_mutex_);
  if (!scans || access.restrictions() > 0) return {};
  const scan::Counters& counters = scans->counters();
  Stats stats{.records_read = counters.records_read,
              .bytes_fetched = counters.bytes_fetched,
              .splits = counters.splits,
              .bad_records = counters.bad_records + file_counters->bad_records,
              .files_read = file_counters->files_read,
              .tasks = tasks->progress()};
  if (counters.read_directly) stats.reader = "direct";
  if (counters.read_by_librdkafka) stats.reader = "librdkafka";
  return stats;
}

void State::release_tables() {
  connection->finish_statement();
  file_tables_.clear();
  pipes_.clear();
  const auto snapshots = std::exchange(snapshots_, {});
  for (const auto& [lake, snapshot] : snapshots) snapshot->release();
  for (const auto& [lake, snapshot] : snapshots) lake->tidy(notice_once());
}

engine::Job State::job(engine::Translation query) {
  engine::Job made = local_job(std::move(query));
  if (settings.word("hive.execution.engine") != "spark") return made;
  if (!spark_) spark_ = spark_for(*this);
  made.spread = spread_over(spark_, *this);
  return made;
}

engine::Job State::local_job(engine::Translation query) {
  access.begin_reading();
  return {std::move(query), scans, settings.is_on("dipper.plan.copy"), take_turn};
}

std::vector<std::vector<Value>> State::values_of(engine::Job query) const {
  std::vector<std::vector<Value>> values;
  const std::unique_ptr<engine::RowStream> stream = connection->run(std::move(query));
  while (const std::optional<formats::RowsView> rows = stream->next()) {
    for (std::size_t row = 0; row < rows->size; ++row) {
      values.emplace_back();
      for (const formats::ColumnReader& column : rows->columns) values.back().push_back(column.value(row));
    }
  }
  return values;
}

void State::require_database(const std::string& name) {
  if (catalog.find_database(name)) return;
  if (name == Topics::kDatabase) {
    throw topics.are_reachable()
        ? Error(ErrorCode::Unsupported, "the database `kafka` holds the cluster's topics, which can only be read",
                Hint{"define a table in another database; SHOW CREATE TABLE prints a topic's"})
        : Error(ErrorCode::UnknownName, "there is no database `kafka`",
                Hint{"with -b HOST:PORT it holds that cluster's topics"});
  }
  throw Error(ErrorCode::UnknownName, fmt::format("there is no database `{}`", name),
              suggest(name, database_names(), "SHOW DATABASES lists them"));
}

State::TableKey State::key_of(const hiveql::TableName& name) const {
  return {name.database.empty() ? database : name.database, name.name};
}

std::optional<Table> State::find_table(const hiveql::TableName& name) {
  const TableKey key = key_of(name);
  std::optional<Table> table =
      scratch_ != nullptr ? scratch_->catalog().find_table(key.first, key.second) : std::nullopt;
  if (table) table->temporary = true;
  if (!table) table = catalog.find_table(key.first, key.second);
  const auto pinned = pins_.find(key);
  if (table && pinned != pins_.end() && pinned->second != std::pair(table->temporary, table->id)) {
    throw changed_meanwhile(*table);
  }
  return table;
}

std::optional<Table> State::pin(const hiveql::TableName& name) {
  std::optional<Table> table = find_table(name);
  pins_.try_emplace(key_of(name), table && table->temporary, table ? table->id : 0);
  return table;
}

std::int64_t State::put_table(const Table& table) {
  const std::int64_t id = catalog_of(table).put_table(table);
  if (table.id != 0) return id;
  if (!table.temporary) give_to_maker(*this, catalog::table_object(id));
  const auto pinned = pins_.find({table.database, table.name});
  if (pinned != pins_.end() && pinned->second.second == 0) pinned->second = {table.temporary, id};
  return id;
}

Table State::require_table(const hiveql::TableName& name) {
  if (std::optional<Table> table = find_table(name)) return std::move(*table);
  throw no_such_table(name);
}

Error State::no_such_table(const hiveql::TableName& name) {
  const std::string in_database = key_of(name).first;
  require_database(in_database);
  return {ErrorCode::UnknownTable, fmt::format("there is no table `{}` in the database `{}`", name.name, in_database),
          suggest(name.name, table_names(in_database),
                  topics.are_reachable()
                      ? "SHOW TABLES lists them; for this a topic needs a table, whose DDL SHOW CREATE TABLE prints"
                      : "SHOW TABLES lists them"),
          name.position};
}

Table State::require_readable(const hiveql::TableName& name, bool is_for_definer) {
  // A reader's temporary table must not take the place of one that a view or a policy names.
  const auto [in_database, own] = key_of(name);
  std::optional<Table> stored = is_for_definer ? catalog.find_table(in_database, own) : find_table(name);
  if (stored) return std::move(*stored);
  if (in_database == kAuditDatabase && own == kAuditTable) {
    if (!is_for_definer && !access.is_admin()) access.require_admin("the audit trail");
    return audit_table(*this);
  }
  const std::optional<std::string> topic = topics.meant_by(name);
  if (!topic) throw no_such_table(name);
  if (!is_for_definer && !topics.may_see(*topic)) {
    if (in_database != Topics::kDatabase) throw no_such_table(name);
    access.deny("SELECT", in_database + "/" + *topic);
  }
  if (std::optional<Table> table = topics.table(*topic)) return std::move(*table);
  std::vector<std::string> names = table_names(in_database);
  std::ranges::move(topics.names(), std::back_inserter(names));
  throw Error(ErrorCode::UnknownTable, fmt::format("there is no table or topic `{}`", *topic),
              suggest(*topic, names, "SHOW TABLES and SHOW TOPICS list them"), name.position);
}

std::vector<std::string> State::database_names() {
  std::vector<std::string> names = catalog.database_names();
  std::erase_if(names, [&](const std::string& name) { return !access.allows(Right::See, security::Object{name}); });
  return names;
}

std::vector<std::string> State::table_names(const std::string& in_database) {
  std::vector<std::string> names;
  for (const Table& table : tables_in(in_database)) names.push_back(table.name);
  return names;
}

std::vector<Table> State::tables_in(const std::string& name) {
  std::vector<Table> tables = catalog.tables(name);
  std::erase_if(tables, [&](const Table& table) { return !access.allows(Right::See, table); });
  for (Table& temporary : scratch_ != nullptr ? scratch_->catalog().tables(name) : std::vector<Table>()) {
    std::erase_if(tables, [&](const Table& table) { return table.name == temporary.name; });
    tables.emplace_back(std::move(temporary)).temporary = true;
  }
  std::ranges::sort(tables, {}, &Table::name);
  return tables;
}

NoticeSink State::notice_once() {
  return [this](const std::string& text) {
    if (workspace->is_new(text)) notice(text);
  };
}

Properties State::properties_of(const Table& table) const {
  Properties properties = table.properties;
  properties.merge(Properties(table.serde_properties));
  std::erase_if(properties, [](const auto& entry) { return is_for_lake(entry.first); });
  kafka::fill_settings(properties, settings.for_tables());
  properties["hive.local.time.zone"] = dialect.zone.name();
  return properties;
}

std::string State::name_of(const Table& table) const {
  return table.database == database ? table.name : table.database + "." + table.name;
}

std::shared_ptr<const scan::Table> State::compile(const Table& table) {
  Properties properties = properties_of(table);
  // A schema in a store is read with the statement's login, here and on Spark's workers.
  for (const auto& [key, value] : Properties(properties)) {
    const std::string_view url = trim(value);
    if (!key.ends_with(".schema.url") || url.empty() || url == "none" || formats::is_web_location(url)) continue;
    const std::string path = depot.locate(url);
    if (!storage::store_of(path).empty()) depot.storage().carry(properties[key] = path, properties);
  }
  return std::make_shared<scan::Table>(
      scan::Definition{name_of(table), fields_of(table.columns), std::move(properties)}, notice_once(), cancellation);
}

std::shared_ptr<const lake::Layout> State::layout(const Table& table) const {
  refuse_unreadable(table);
  return std::make_shared<lake::Layout>(lake::Definition{
      name_of(table), fields_of(table.columns), fields_of(table.partition_keys), table.serde, properties_of(table)});
}

std::shared_ptr<const lake::Table> State::rows_of(const Table& table) {
  std::shared_ptr<const lake::Table>& rows = file_tables_[{table.temporary, table.id, table.location}];
  if (rows) return rows;
  const std::shared_ptr<lake::Snapshot> snapshot = snapshot_at(table.location);
  const auto partitions = [this, table, snapshot](const catalog::PartitionFilter& filter) {
    std::vector<lake::Partition> found;
    for (const catalog::Partition& each : partitions_of(catalog_of(table), table, filter)) {
      if (each.has_own_format) throw in_own_format(table, each);
      found.push_back({each.name, folder_of(table, each)});
    }
    if (snapshot->is_behind(table.location)) throw changed_meanwhile(table);
    if (found.empty()) remark_on_folders(table);
    return found;
  };
  const bool is_private = table.temporary || (table.database == kAuditDatabase && table.id == 0);
  return rows = std::make_shared<lake::Table>(layout(table), partitions, snapshot, file_counters, notice_once(),
                                              is_private);
}

void State::remark_on_folders(const Table& table) {
  if (catalog_of(table).has_partitions(table.id)) return;
  const auto is_folder = [](const storage::Entry& entry) { return entry.is_folder && !lake::is_hidden(entry.name); };
  if (std::ranges::none_of(lake_at(table.location).storage().list(table.location), is_folder)) return;
  notice(fmt::format("`{0}` has folders but no partitions, so it has no rows; MSCK REPAIR TABLE {0} registers them",
                     name_of(table)));
}

Scratch& State::scratch() {
  if (scratch_ != nullptr) return *scratch_;
  std::string chosen = settings.find("hive.exec.scratchdir").value_or("");
  // A cluster's hive-site.xml names a folder in HDFS.
  if (!chosen.empty() && !storage::store_of(depot.locate(chosen)).empty()) chosen.clear();
  scratch_ = &workspace->make_scratch(chosen.empty() ? service.home() / Scratch::kDefaultFolder
                                                     : std::filesystem::path(storage::locate_here(chosen)));
  return *scratch_;
}

std::vector<catalog::Catalog*> State::catalogs() {
  return scratch_ != nullptr ? std::vector{&catalog, &scratch_->catalog()} : std::vector{&catalog};
}

void State::transact(const std::function<void()>& work) {
  // The stored catalog commits first, because the one in memory cannot fail to.
  catalogs().back()->transact([&] { catalog.transact(work); });
}

lake::Lake& State::lake_at(const std::string& location) {
  return scratch_ != nullptr && storage::is_within(location, scratch_->folder()) ? scratch_->lake() : depot.lake();
}

std::shared_ptr<lake::Snapshot> State::snapshot_at(const std::string& location) {
  lake::Lake& lake = lake_at(location);
  if (!snapshots_.contains(&lake)) snapshots_.emplace(&lake, std::make_shared<lake::Snapshot>(lake));
  return snapshots_.at(&lake);
}

engine::TableMeaning State::table(const hiveql::TableName& name, const std::string& in_database,
                                  engine::Definer* definer) {
  const Table table = require_readable({name.database.empty() ? in_database : name.database, name.name, name.position},
                                       definer != nullptr);
  if (table.kind == Table::Kind::Topic) {
    // Compiling it may ask a registry with the server's login.
    if (definer == nullptr && !access.allows(Right::See, table)) access.require(Right::Select, table);
    const std::shared_ptr<const scan::Table> topic = compile(table);
    const std::shared_ptr<const engine::Guard> guard = access.guard(table, topic->columns(), definer);
    return engine::TopicTable{topic, nullptr, indexes_for_queries(*this, table, *topic), guard};
  }
  if (!table.unreadable.empty()) {
    if (definer == nullptr) access.require(Right::See, table);
    refuse_unreadable(table, name.position);
  }
  if (table.kind == Table::Kind::Files && !snapshots_.contains(&lake_at(table.location))) {
    // The definition must be no older than the snapshot.
    snapshot_at(table.location);
    return this->table(name, in_database, definer);
  }
  const auto guard = access.is_checked() ? access.guard(table, all_fields(*this, table), definer) : nullptr;
  if (table.kind == Table::Kind::Files) return engine::FileTable{rows_of(table), table.temporary, guard};
  engine::View view{.query = hiveql::parse_query(table.query), .database = table.query_database, .guard = guard};
  if (access.is_checked()) {
    view.definer = std::make_shared<engine::Definer>(table.definer, table.checked_tables,
                                                     definer != nullptr ? definer->viewer : std::nullopt);
  }
  for (const catalog::Column& column : table.columns) {
    view.columns.emplace_back(column.name,
                              table.query_columns.empty() ? "" : table.query_columns.at(view.columns.size()));
  }
  return view;
}

State::TableKey State::split_name(const std::string& name, const std::string& otherwise) {
  const std::size_t dot = name.find('.');
  return {dot == std::string::npos ? otherwise : name.substr(0, dot), name.substr(dot + 1)};
}

std::optional<catalog::Function> State::find_function(const std::string& name, const std::string& in_database) {
  if (const auto temporary = temporary_functions.find(name); temporary != temporary_functions.end()) {
    return temporary->second;
  }
  const TableKey key = split_name(name, in_database);
  return catalog.find_function(key.first, key.second);
}

std::optional<engine::UserFunction> State::function(const std::string& name, const std::string& in_database) {
  if (const auto host = host_functions.find(name); host != host_functions.end()) return host->second;
  const std::optional<catalog::Function> stored = find_function(name, in_database);
  if (!stored) return std::nullopt;
  if (stored->body.empty()) return engine::NativeFunction{stored->library, stored->symbol};
  return engine::Macro{fields_of(stored->parameters), hiveql::parse_expression(stored->body), stored->database};
}

std::vector<std::string> State::function_names() {
  std::vector<std::string> names;
  for (const auto& [name, function] : temporary_functions) names.push_back(name);
  for (const auto& [name, function] : host_functions) names.push_back(name);
  for (const catalog::Function& function : catalog.functions()) {
    names.push_back(function.database == database ? function.name : function.database + "." + function.name);
  }
  return names;
}

std::vector<Field> fields_of(const std::vector<catalog::Column>& columns) {
  std::vector<Field> fields;
  for (const catalog::Column& column : columns) fields.push_back({column.name, hiveql::parse_type(column.type)});
  return fields;
}

std::vector<hiveql::ColumnDefinition> definitions_of(const std::vector<catalog::Column>& columns) {
  std::vector<hiveql::ColumnDefinition> definitions;
  for (const auto& [name, type, comment] : columns) {
    definitions.push_back({name, hiveql::parse_type(type, hiveql::FieldNames::AsWritten), comment});
  }
  return definitions;
}

std::vector<hiveql::ColumnDefinition> definitions_of(const std::vector<Field>& fields, Position position) {
  std::vector<hiveql::ColumnDefinition> definitions;
  for (const Field& field : fields) definitions.push_back({field.name, field.type, {}, position});
  return definitions;
}

std::vector<catalog::Column> stored_columns(const std::vector<hiveql::ColumnDefinition>& columns) {
  std::vector<catalog::Column> stored;
  std::set<std::string_view> names;
  for (const hiveql::ColumnDefinition& column : columns) {
    if (!names.insert(column.name).second) {
      throw Error(ErrorCode::AlreadyExists, fmt::format("two columns are named `{}`", column.name),
                  Hint{"rename one; letter case makes no difference"}, column.position);
    }
    stored.push_back({column.name, hiveql::print(column.type), column.comment});
  }
  return stored;
}

}  // namespace dipper::session
