#include "catalog/records.h"

#include <fmt/format.h>

#include <array>

namespace dipper::catalog {
namespace {

constexpr int kFormatVersion = 6;

/// Each statement, after the format that brought it.
constexpr auto kSchema = std::to_array<std::pair<int, std::string_view>>({
    {1, "CREATE TABLE databases (name TEXT PRIMARY KEY, definition TEXT NOT NULL)"},
    {1,
     "CREATE TABLE tables (id INTEGER PRIMARY KEY AUTOINCREMENT, database TEXT NOT NULL REFERENCES databases ON DELETE "
     "CASCADE, name TEXT NOT NULL, definition TEXT NOT NULL, UNIQUE (database, name))"},
    {1,
     "CREATE TABLE functions (database TEXT NOT NULL REFERENCES databases ON DELETE CASCADE, name TEXT NOT NULL, "
     "definition TEXT NOT NULL, PRIMARY KEY (database, name))"},
    {1, R"(INSERT INTO databases VALUES ('default', '{"name":"default"}'))"},
    {2,
     "CREATE TABLE partitions (table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, name TEXT NOT NULL, "
     "location TEXT NOT NULL, statistics TEXT NOT NULL, PRIMARY KEY (table_id, name)) WITHOUT ROWID"},
    {2, "CREATE INDEX placed_partitions ON partitions (table_id, location) WHERE location != ''"},
    {2, "CREATE TABLE commits (id TEXT PRIMARY KEY, definition TEXT NOT NULL)"},
    {2, "CREATE TABLE log_version AS SELECT 0 AS version"},
    {2,
     "CREATE TABLE pipes (database TEXT NOT NULL REFERENCES databases ON DELETE CASCADE, name TEXT NOT NULL, "
     "definition TEXT NOT NULL, PRIMARY KEY (database, name))"},
    {3,
     "CREATE TABLE indexes (table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, name TEXT NOT NULL, "
     "definition TEXT NOT NULL, PRIMARY KEY (table_id, name))"},
    {4,
     "CREATE TABLE grants (object TEXT NOT NULL, principal TEXT NOT NULL, privilege TEXT NOT NULL, column_name TEXT "
     "NOT NULL, definition TEXT NOT NULL, PRIMARY KEY (object, principal, privilege, column_name)) WITHOUT ROWID"},
    {4, "CREATE INDEX grants_by_principal ON grants (principal, object)"},
    {4, "CREATE TABLE roles (name TEXT PRIMARY KEY)"},
    {4, "INSERT INTO roles VALUES ('admin'), ('public')"},
    {4,
     "CREATE TABLE masks (table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, column_name TEXT NOT NULL, "
     "definition TEXT NOT NULL, PRIMARY KEY (table_id, column_name))"},
    {4,
     "CREATE TRIGGER table_gone AFTER DELETE ON tables BEGIN DELETE FROM grants WHERE object = 'table ' || old.id; "
     "END"},
    {4,
     "CREATE TRIGGER database_gone AFTER DELETE ON databases BEGIN DELETE FROM grants WHERE object = 'database ' || "
     "old.name; END"},
    {4,
     "CREATE TRIGGER role_gone AFTER DELETE ON roles BEGIN DELETE FROM grants WHERE object = 'role ' || old.name OR "
     "principal = 'ROLE ' || old.name; END"},
    {5, "CREATE TABLE errands (version INTEGER PRIMARY KEY, definition TEXT NOT NULL)"},
    {6,
     "UPDATE pipes SET definition = json_set(definition, '$.position.caught_up', coalesce(definition ->> 'last_run', "
     "0))"},
    {6, "CREATE INDEX tables_by_location ON tables (definition ->> 'location')"},
    {6, "CREATE INDEX partitions_by_location ON partitions (location) WHERE location != ''"},
    {6, "ALTER TABLE partitions ADD COLUMN format TEXT NOT NULL DEFAULT ''"},
    // Other engines made these tables through the metastore's port, when Dipper could not read their formats.
    {6,
     "UPDATE tables SET definition = json_set(definition, '$.unreadable', '', '$.input_format', '', '$.output_format', "
     "'') WHERE definition ->> 'unreadable' IN ('an ORC table', 'a table of Avro files') AND (definition ->> 'serde' "
     "LIKE '%.OrcSerde' OR definition ->> 'serde' LIKE '%.serde2.avro.AvroSerDe')"},
    {6,
     "UPDATE tables SET definition = json_set(definition, '$.unreadable', '') WHERE definition ->> 'unreadable' = 'a "
     "table of sequence files' AND definition ->> 'input_format' = 'org.apache.hadoop.mapred.SequenceFileInputFormat' "
     "AND definition ->> 'serde' LIKE '%.LazySimpleSerDe'"},
    {6, "CREATE TABLE trash (id TEXT PRIMARY KEY, expiry INTEGER NOT NULL, definition TEXT NOT NULL)"},
    {6, "CREATE INDEX trash_by_expiry ON trash (expiry)"},
    {6, "CREATE TABLE endpoints (text TEXT NOT NULL, chooser TEXT NOT NULL, PRIMARY KEY (text, chooser))"},
    {6,
     "INSERT OR IGNORE INTO endpoints SELECT atom, '' FROM tables, json_tree(definition) WHERE key = "
     "'kafka.bootstrap.servers' OR key LIKE '%schema.registry.url' OR key LIKE '%.token.endpoint.url'"},
});

}  // namespace

Records::Records(const std::filesystem::path& file, std::string home) : Connections(file), home_(std::move(home)) {
  if (readable_version() < kFormatVersion) transact([this] { upgrade(); });
}

std::vector<Commit> Records::parse_commits(std::vector<std::string> texts) {
  std::vector<Commit> commits;
  commits.reserve(texts.size());
  const std::scoped_lock lock(parsed_mutex_);
  auto earlier = std::exchange(parsed_commits_, {});
  parsed_commits_.reserve(texts.size());
  for (std::string& text : texts) {
    auto known = earlier.extract(text);
    commits.push_back(known ? known.mapped() : parse<Commit>(text));
    known ? void(parsed_commits_.insert(std::move(known)))
          : void(parsed_commits_.emplace(std::move(text), commits.back()));
  }
  return commits;
}

int Records::readable_version() {
  const int version = std::stoi(select("PRAGMA user_version")[0][0]);
  if (version > kFormatVersion) {
    fail(fmt::format("its format is version {}, and this Dipper reads up to {}", version, kFormatVersion),
         "upgrade Dipper");
  }
  return version;
}

void Records::upgrade() {
  const int found = readable_version();
  if (found == kFormatVersion) return;  // Another process came first.
  for (const auto& [since, statement] : kSchema) {
    if (since > found) run(statement);
  }
  run(fmt::format("PRAGMA user_version = {}", kFormatVersion));
}

}  // namespace dipper::catalog
