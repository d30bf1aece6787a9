// pipe_rows: a pipe's target, and the rows that its next run would add.
#include <fmt/format.h>

#include <algorithm>

#include "engine/query/translator.h"

namespace dipper::engine {

Relation Translator::pipe_rows(const hiveql::TableName& name, const Environment& environment) {
  const std::string& database = name.database.empty() ? environment.database : name.database;
  const std::string what = fmt::format("pipe {}.{}", database, name.name);
  const Nested nested(*this, Nested::kQuery, what);
  const std::shared_ptr<const PipeRows> pipe = names_.pipe(name, environment.database);
  const Relation fresh = within_definition(what, [&] { return not_yet_copied(*pipe); });

  const auto* topic = std::get_if<TopicTable>(&pipe->target);
  const auto* files = std::get_if<FileTable>(&pipe->target);
  const std::size_t width =
      topic != nullptr ? topic->table->declared_count() + scan::kVisibleMetadata : fresh.columns.size();
  const auto visible = [&](std::vector<Typed> columns) {
    columns.resize(width);
    return columns;
  };
  const auto with_keys_read_back = [&](std::vector<Typed> columns) {
    for (Typed& key : std::span(columns).last(files->rows->layout().keys.size())) key = as_key(key);
    return columns;
  };
  Relation result = project(topic != nullptr ? topic_rows(*topic) : file_rows(files->rows), visible);
  const Relation rest = topic != nullptr ? project(as_read_back(fresh, *topic, pipe->mapping), visible)
                                         : project(fresh, with_keys_read_back);
  result.sql = fmt::format("({}) UNION ALL ({})", result.sql, rest.sql);
  return result;
}

Relation Translator::not_yet_copied(const PipeRows& pipe) {
  Relation rows;
  translate_apart(*pipe.names, pipe.dialect,
                  [&](Translator& inner) { rows = inner.inserted(pipe.query, pipe.mapping); });
  return rows;
}

/// A row that gives a record's key or value as bytes has its columns in those.
Relation Translator::as_read_back(const Relation& rows, const TopicTable& topic, const ColumnMapping& mapping) {
  const scan::Table& table = *topic.table;
  const std::size_t key = table.index_of(scan::Metadata::Key);
  const std::size_t value = table.index_of(scan::Metadata::Value);
  const auto gives = [&](std::size_t column) { return std::ranges::count(mapping.given, column) > 0; };
  if (!gives(value) && (!gives(key) || table.key() == nullptr)) return rows;

  result_.topics.push_back(topic);
  const std::string decoded = fmt::format("{}({}, c{}, c{})", kRecordColumns, result_.topics.size() - 1, key, value);
  Relation result{"SELECT", rows.columns};
  for (std::size_t column = 0; column < rows.columns.size(); ++column) {
    const std::string from_bytes = fmt::format("CASE WHEN c{} IS NULL THEN c{} ELSE struct_extract(decoded, 'f{}') END",
                                               column == table.key_index() ? key : value, column, column);
    result.sql += fmt::format("{} {} AS c{}", column > 0 ? "," : "",
                              column < key ? from_bytes : fmt::format("c{}", column), column);
  }
  result.sql += fmt::format(" FROM (SELECT *, {} AS decoded FROM ({})) WHERE decoded IS NOT NULL", decoded, rows.sql);
  return result;
}

}  // namespace dipper::engine
