// The SQL of the stores whose definitions never leave the home folder.
#include <algorithm>

#include "catalog/records.h"

namespace dipper::catalog {

CommitLog CommitStore::log() {
  // One statement, so that the version and the commits are of one moment.
  std::vector<Sqlite::Row> rows = records_->select("SELECT definition, version FROM log_version LEFT JOIN commits");
  std::vector<std::string> texts;
  for (Sqlite::Row& row : rows) {
    if (!row[0].empty()) texts.push_back(std::move(row[0]));
  }
  return {std::stoll(rows.at(0)[1]), records_->parse_commits(std::move(texts))};
}

std::int64_t CommitStore::version() { return std::stoll(records_->names("SELECT version FROM log_version").at(0)); }

std::optional<Commit> CommitStore::find(const std::string& id) {
  return first(records_->load<Commit>("SELECT definition FROM commits WHERE id = ?", {id}));
}

void CommitStore::put(const Commit& commit) {
  records_->run("REPLACE INTO commits VALUES (?, ?)", {commit.id, records_->dump(commit)});
}

void CommitStore::remove(const std::string& id) { records_->run("DELETE FROM commits WHERE id = ?", {id}); }

std::int64_t CommitStore::next_version() {
  return std::stoll(records_->run("UPDATE log_version SET version = version + 1 RETURNING version").at(0)[0]);
}

std::vector<Pipe> PipeStore::list() { return records_->load<Pipe>("SELECT definition FROM pipes ORDER BY name", {}); }

std::optional<Pipe> PipeStore::find(const std::string& database, const std::string& name) {
  return first(records_->load<Pipe>("SELECT definition FROM pipes WHERE database = ? AND name = ?", {database, name}));
}

void PipeStore::put(const Pipe& pipe) {
  records_->run("REPLACE INTO pipes VALUES (?, ?, ?)", {pipe.database, pipe.name, records_->dump(pipe)});
}

void PipeStore::remove(const std::string& database, const std::string& name) {
  records_->run("DELETE FROM pipes WHERE database = ? AND name = ?", {database, name});
}

std::vector<Index> IndexStore::list(std::optional<std::int64_t> table_id) {
  std::vector<Index> indexes;
  for (Sqlite::Row& row : records_->select(
           "SELECT indexes.definition, database, tables.name FROM indexes JOIN tables ON id = table_id WHERE "
           "table_id BETWEEN ? AND ? ORDER BY indexes.name",
           {std::to_string(table_id.value_or(0)), std::to_string(table_id.value_or(INT64_MAX))})) {
    Index& index = indexes.emplace_back(records_->parse<Index>(row[0]));
    index.database = std::move(row[1]);
    index.table = std::move(row[2]);
  }
  return indexes;
}

void IndexStore::put(const Index& index) {
  records_->run("REPLACE INTO indexes VALUES (?, ?, ?)",
                {std::to_string(index.table_id), index.name, records_->dump(index)});
}

void IndexStore::remove(std::int64_t table_id, const std::string& name) {
  records_->run("DELETE FROM indexes WHERE table_id = ? AND name = ?", {std::to_string(table_id), name});
}

std::vector<Function> FunctionStore::list() { return records_->load<Function>("SELECT definition FROM functions", {}); }

std::optional<Function> FunctionStore::find(const std::string& database, const std::string& name) {
  return first(
      records_->load<Function>("SELECT definition FROM functions WHERE database = ? AND name = ?", {database, name}));
}

void FunctionStore::add(const Function& function) {
  records_->run("INSERT INTO functions VALUES (?, ?, ?)", {function.database, function.name, records_->dump(function)});
}

void FunctionStore::remove(const std::string& database, const std::string& name) {
  records_->run("DELETE FROM functions WHERE database = ? AND name = ?", {database, name});
}

std::vector<Grant> GrantStore::list() { return records_->load<Grant>("SELECT definition FROM grants", {}); }

std::vector<Grant> GrantStore::on(const std::string& object) {
  return records_->load<Grant>("SELECT definition FROM grants WHERE object = ?", {object});
}

std::vector<Grant> GrantStore::to(const std::string& principal, const std::string& prefix) {
  return records_->load<Grant>(
      "SELECT definition FROM grants WHERE principal = ? AND object BETWEEN ? AND ? ORDER BY object",
      {principal, prefix, prefix + '\xFF'});
}

void GrantStore::put(const Grant& grant) {
  records_->run("REPLACE INTO grants VALUES (?, ?, ?, ?, ?)",
                {grant.object, grant.principal, grant.privilege, grant.column, records_->dump(grant)});
}

void GrantStore::remove(const Grant& grant) {
  records_->run("DELETE FROM grants WHERE object = ? AND principal = ? AND privilege = ? AND column_name = ?",
                {grant.object, grant.principal, grant.privilege, grant.column});
}

std::vector<std::string> GrantStore::roles() { return records_->names("SELECT name FROM roles ORDER BY name"); }

void GrantStore::add_role(const std::string& name) { records_->run("INSERT INTO roles VALUES (?)", {name}); }

void GrantStore::remove_role(const std::string& name) { records_->run("DELETE FROM roles WHERE name = ?", {name}); }

std::vector<Mask> MaskStore::list(std::optional<std::int64_t> table_id) {
  return records_->load<Mask>(
      "SELECT definition FROM masks WHERE table_id BETWEEN ? AND ? ORDER BY table_id, column_name",
      {std::to_string(table_id.value_or(0)), std::to_string(table_id.value_or(INT64_MAX))});
}

void MaskStore::put(const Mask& mask) {
  records_->run("REPLACE INTO masks VALUES (?, ?, ?)",
                {std::to_string(mask.table_id), mask.column, records_->dump(mask)});
}

void MaskStore::remove(std::int64_t table_id, const std::string& column) {
  records_->run("DELETE FROM masks WHERE table_id = ? AND column_name = ?", {std::to_string(table_id), column});
}

std::vector<TrashEntry> TrashStore::list(std::int64_t expiry) {
  std::vector<TrashEntry> entries =
      records_->load<TrashEntry>("SELECT definition FROM trash WHERE expiry <= ?", {std::to_string(expiry)});
  std::ranges::sort(entries, {}, &TrashEntry::id);
  return entries;
}

void TrashStore::put(const TrashEntry& entry) {
  records_->run("REPLACE INTO trash VALUES (?, ?, ?)", {entry.id, std::to_string(entry.expiry), records_->dump(entry)});
}

void TrashStore::remove(const std::string& id) { records_->run("DELETE FROM trash WHERE id = ?", {id}); }

std::vector<ChosenEndpoint> EndpointStore::list() {
  std::vector<ChosenEndpoint> endpoints;
  for (const Sqlite::Row& row : records_->select("SELECT text, chooser FROM endpoints")) {
    endpoints.push_back({row[0], row[1]});
  }
  return endpoints;
}

void EndpointStore::add(const ChosenEndpoint& endpoint) {
  records_->run("INSERT OR IGNORE INTO endpoints VALUES (?, ?)", {endpoint.text, endpoint.chooser});
}

std::vector<OutboxEntry> Outbox::list() {
  return records_->load<OutboxEntry>("SELECT definition FROM errands ORDER BY version", {});
}

void Outbox::put(const OutboxEntry& entry) {
  records_->run("REPLACE INTO errands VALUES (?, ?)", {std::to_string(entry.version), records_->dump(entry)});
}

void Outbox::remove(std::int64_t version) {
  records_->run("DELETE FROM errands WHERE version = ?", {std::to_string(version)});
}

}  // namespace dipper::catalog
