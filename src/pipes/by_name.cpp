#include "pipes/by_name.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/translation.h"
#include "settings/topics.h"
#include "tables/topic/topic.h"

namespace dipper::pipes {
namespace {

using hiveql::Box;

bool has_field(const std::vector<Field>& fields, const std::string& name) {
  return std::ranges::count(fields, name, &Field::name) > 0;
}

/// The names of the query's columns, if one more field of the source would be among them.
std::optional<std::vector<std::string>> starred_names(const tables::ReadScope& scope, const hiveql::Query& query,
                                                      tables::PinnedTopic source) {
  const std::string probe = "a field that no topic has";
  source.table.columns.push_back({probe, "string"});
  // The raw format takes only one column.
  if (settings::kRecordFormat.read(source.table.properties) == "raw") {
    source.table.properties.erase(settings::kRecordFormat.key);
  }
  const auto pinned = std::make_shared<const tables::PinnedTopic>(std::move(source));
  tables::Binder binder =
      scope.binder.with_part(pinned->name, {tables::compile_topic(scope, pinned->table)}).with_pinned(pinned);
  std::vector<std::string> names = names_of(engine::translate(query, binder, scope.dialect).columns);
  return std::erase(names, probe) > 0 ? std::optional(std::move(names)) : std::nullopt;
}

bool is_alias(const hiveql::Query& query, const std::string& name) {
  const auto* select = std::get_if<Box<hiveql::Select>>(&query.first);
  return select != nullptr && std::ranges::any_of((*select)->items, [&](const hiveql::SelectItem& item) {
           return std::ranges::count(item.aliases, name) > 0;
         });
}

hiveql::Query only_columns(hiveql::Query query, const std::vector<std::string>& names, dipper::Position position) {
  hiveql::Select select{.from = Box(hiveql::From{{.rows = Box(std::move(query)), .alias = "fields"}})};
  for (const std::string& name : names) select.items.push_back({hiveql::Expr{hiveql::Name{name}, position}});
  return {.first = Box(std::move(select))};
}

/// The target's columns that this INSERT gives.
std::vector<Field> given_by(const hiveql::Insert& insert, const std::vector<Field>& columns) {
  std::vector<Field> given;
  for (const std::size_t index : engine::columns_named(insert.columns, columns, columns.size())) {
    const auto is_fixed = [&](const hiveql::PartitionTerm& term) {
      return term.key == columns[index].name && term.value;
    };
    if (std::ranges::none_of(insert.partition, is_fixed)) given.push_back(columns[index]);
  }
  return given;
}

}  // namespace

std::optional<ByName> match_by_name(const tables::ReadScope& scope, const hiveql::Insert& insert,
                                    const tables::PinnedTopic& source, const std::vector<Field>& columns) {
  const std::optional<std::vector<std::string>> results = starred_names(scope, insert.query, source);
  if (!results) return std::nullopt;
  ByName matched{insert, source};
  std::vector<Field> fields = tables::fields_of(source.table.columns);
  const std::vector<Field> given = given_by(insert, columns);
  for (const std::string& name : *results) {
    const bool is_metadata = has_field(scan::metadata_columns(), name);
    if (has_field(given, name) && std::ranges::count(*results, name) > 1) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("the pipe's query has two columns named `{}`", name),
                  Hint{"with `*` of a topic, columns go to the target by name; list the fields in place of `*`"},
                  insert.table.position);
    }
    if (has_field(given, name) || is_metadata) continue;
    if (!has_field(fields, name)) {
      throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no column `{}` to fill", insert.table.name, name),
                  Hint{"with `*` of a topic, columns go to the target by name; name each expression with AS"},
                  insert.table.position);
    }
    matched.left_out.push_back(name);
  }

  const bool is_raw = settings::kRecordFormat.read(source.table.properties) == "raw";
  matched.insert.columns.clear();
  for (const Field& column : given) {
    const bool is_result = std::ranges::count(*results, column.name) > 0;
    const auto field = std::ranges::find(fields, column.name, &Field::name);
    if (field == fields.end() && !is_result) {
      if (is_raw || has_field(scan::metadata_columns(), column.name)) continue;
      fields.push_back(column);
      matched.unseen.push_back(column.name);
    } else if (field != fields.end() && !is_alias(insert.query, column.name)) {
      // `*` leaves out a field that is known only because the query names it elsewhere.
      if (matched.source.inferred.unstarred.erase(column.name) == 0 && !is_result) continue;
      matched.has_match = true;
      if (!is_raw) field->type = column.type;
    }
    matched.insert.columns.push_back(column.name);
  }
  matched.source.set_columns(fields);
  matched.insert.query = only_columns(insert.query, matched.insert.columns, insert.table.position);
  return matched;
}

}  // namespace dipper::pipes
