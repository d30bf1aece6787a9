#pragma once

#include <nlohmann/json.hpp>

#include <mutex>
#include <unordered_map>

#include "catalog/connections.h"
#include "catalog/home.h"

namespace dipper {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordMark, offset, leader_epoch, digest)
}  // namespace dipper

namespace dipper::catalog {

// These names are the stored format.
NLOHMANN_JSON_SERIALIZE_ENUM(Table::Kind, {{Table::Kind::Topic, "topic"},
                                           {Table::Kind::View, "view"},
                                           {Table::Kind::Files, "files"},
                                           {Table::Kind::Iceberg, "iceberg"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Commit::State, {{Commit::State::Pending, "pending"},
                                             {Commit::State::Committed, "committed"},
                                             {Commit::State::Aborted, "aborted"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Database, name, comment, properties, location)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Column, name, type, comment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Table, id, database, name, kind, columns, comment, properties,
                                                serde_properties, query, query_database, query_columns, partition_keys,
                                                location, serde, external, buckets, definer, checked_tables, unreadable,
                                                unwritable, input_format, output_format)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RemovedFile, path, size, modified)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Change, root, added, removed, made, vacated, redefines, has_workshop,
                                                trash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Commit, id, state, version, retired, changes, user, awaits, until,
                                                is_marked)
NLOHMANN_JSON_SERIALIZE_ENUM(OutboxEntry::Change::Action, {{OutboxEntry::Change::Action::Keep, "keep"},
                                                           {OutboxEntry::Change::Action::Create, "create"},
                                                           {OutboxEntry::Change::Action::Alter, "alter"},
                                                           {OutboxEntry::Change::Action::Drop, "drop"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PartitionFormat, serde, serde_properties, input_format, output_format,
                                                unreadable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Partition, name, location, statistics, format)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(OutboxEntry::Change, action, before, after, put, removed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(OutboxEntry, version, changes, dropped_databases, commits, is_revocable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PipePosition, sequence, topic_id, offsets, rows, target_id, target_ends,
                                                marks, caught_up, targets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Pipe, database, name, id, body, body_database, every_seconds, paused,
                                                settings, properties, position, version, last_run, last_rows,
                                                last_error, owner, role, skips_grants, source)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Index, table_id, name, id, columns, gram_bytes, every_seconds, settings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Function, database, name, parameters, body, library, symbol)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Grant, object, principal, privilege, column, is_grantable, grantor,
                                                time, field_id)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Mask, table_id, column, expression, database, author, except, role,
                                                field_ids)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TrashEntry::Folder, origin, location, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TrashEntry, id, operation, time, expiry, commit, user, folders, table,
                                                grants, masks, is_dropped, partitions, indexes)

/// Calls `edit` on each path in a definition.
template <typename Definition, typename Edit>
void edit_paths(Definition& definition, Edit edit) {
  if constexpr (requires { definition.location; }) edit(definition.location);
  if constexpr (requires { definition.library; }) edit(definition.library);
  if constexpr (std::is_same_v<Definition, Commit>) {
    for (Change& change : definition.changes) {
      edit(change.root);
      edit(change.trash);
    }
  }
  if constexpr (std::is_same_v<Definition, TrashEntry>) {
    edit(definition.table.location);
    for (Partition& partition : definition.partitions) edit(partition.location);
    for (TrashEntry::Folder& folder : definition.folders) {
      edit(folder.origin);
      edit(folder.location);
    }
  }
}

template <typename Definition>
std::optional<Definition> first(std::vector<Definition> definitions) {
  return definitions.empty() ? std::nullopt : std::optional(std::move(definitions[0]));
}

/// The catalog's SQLite file, whose rows hold definitions as JSON. docs/stored-formats.md describes the format.
/// Calls throw Storage. Thread-safe.
class Records : public Connections {
 public:
  /// Creates or upgrades the file. Paths below `home` are stored relative to `home`, so that the folder can be moved.
  Records(const std::filesystem::path& file, std::string home);

  std::vector<std::string> names(std::string_view sql) {
    std::vector<std::string> found;
    for (const Sqlite::Row& row : select(sql)) found.push_back(row[0]);
    return found;
  }

  [[nodiscard]] const std::string& home() const { return home_; }
  [[nodiscard]] std::string stored_path(const std::string& path) const {
    return !home_.empty() && path.starts_with(home_ + "/") ? "~" + path.substr(home_.size()) : path;
  }
  [[nodiscard]] std::string full_path(const std::string& path) const {
    return path.starts_with("~/") ? home_ + path.substr(1) : path;
  }

  template <typename Definition>
  [[nodiscard]] std::string dump(Definition definition) const {
    edit_paths(definition, [&](std::string& path) { path = stored_path(path); });
    try {
      return nlohmann::json(definition).dump();
    } catch (const nlohmann::json::type_error&) {
      fail("it cannot hold a name or a path that is not UTF-8", "rename that file or folder");
    }
  }

  template <typename Definition>
  [[nodiscard]] Definition parse(const std::string& text) const {
    try {
      auto definition = nlohmann::json::parse(text).get<Definition>();
      edit_paths(definition, [&](std::string& path) { path = full_path(path); });
      return definition;
    } catch (const nlohmann::json::exception&) {
      fail("a definition in it is damaged", "restore the file from a backup");
    }
  }

  template <typename Definition>
  std::vector<Definition> load(std::string_view sql, std::initializer_list<std::string_view> values) {
    std::vector<Definition> definitions;
    for (const Sqlite::Row& row : select(sql, values)) definitions.push_back(parse<Definition>(row[0]));
    return definitions;
  }

  /// Parses the log's entries, other than those that the last call had too. The log is read for each statement.
  std::vector<Commit> parse_commits(std::vector<std::string> texts);

 private:
  int readable_version();
  void upgrade();

  std::string home_;
  std::mutex parsed_mutex_;
  std::unordered_map<std::string, Commit> parsed_commits_;
};

}  // namespace dipper::catalog
