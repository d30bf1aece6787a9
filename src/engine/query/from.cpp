// The FROM clause: tables, views, samples, joins and lateral views.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/overloaded.h"
#include "common/strings/text.h"
#include "engine/files/format.h"
#include "engine/functions/call.h"
#include "engine/functions/conversion.h"
#include "engine/query/translator.h"
#include "settings/topics.h"
#include "storage/path.h"

namespace dipper::engine {
namespace {

using hiveql::Join;

constexpr int kMaxTablesRead = 5000;

std::string topic_scan(std::size_t index) { return fmt::format("{}({})", kTopicScan, index); }

using FileTables = std::vector<std::shared_ptr<const lake::Table>>;

std::string last_file_scan(const FileTables& all) {
  return fmt::format("{}({})", scan_of(*all.back()), all.size() - 1);
}

std::string without_file_id(const FileTables& all) {
  const lake::Layout& layout = all.back()->layout();
  return fmt::format("SELECT * EXCLUDE (c{}) FROM {}", layout.columns.size() + layout.keys.size() + 1,
                     last_file_scan(all));
}

/// A SerDe may give a partition's columns other types than the table's, and an Avro schema may lack some of them.
Relation in_all_formats(Translator& translator, const FileTable& files, const Dialect& dialect) {
  Relation whole = translator.file_rows(files.rows);
  if (files.in_other_formats.empty()) return whole;
  for (const std::shared_ptr<const lake::Table>& other : files.in_other_formats) {
    const Relation part = translator.file_rows(other);
    const auto as_tables = [&](const std::vector<Typed>& values) {
      std::vector<Typed> columns;
      for (const Field& column : whole.columns) {
        const auto own = std::ranges::find(part.columns, column.name, &Field::name);
        columns.push_back(own == part.columns.end()
                              ? null_of(column.type)
                              : convert(values[own - part.columns.begin()], column.type, dialect));
      }
      return columns;
    };
    whole.sql += " UNION ALL " + translator.project(part, as_tables).sql;
  }
  whole.sql = fmt::format("SELECT * FROM ({})", whole.sql);
  return whole;
}

/// A path goes by its last name without suffixes, and a pattern by none.
std::string alias_of(const hiveql::TableName& name) {
  if (!name.is_path()) return name.name;
  const std::string_view last = storage::base_name(trim_end(name.name, "/"));
  return last.find_first_of("*?[{") == std::string_view::npos ? lower(last.substr(0, last.find('.'))) : "";
}

}  // namespace

void Translator::check_distinct_tables(const Rows& left, const Rows& right, Position position) {
  std::set<std::string_view> tables;
  for (const Column& column : left.columns) tables.insert(column.table);
  for (const Column& column : right.columns) {
    if (column.table.empty() || !tables.contains(column.table)) continue;
    throw Error(ErrorCode::AlreadyExists, fmt::format("the FROM clause has two tables named `{}`", column.table),
                Hint{"give one an alias"}, position);
  }
}

Rows Translator::from(const hiveql::From& from, const Environment& environment, bool numbered, bool filtered) {
  Rows rows = source(from.first, environment, numbered);
  for (const auto& step : from.steps) {
    const Join* next = std::get_if<Join>(&step);
    if (next != nullptr && dialect_.refuses_cross_joins && !next->on && next->using_columns.empty() && !filtered) {
      throw Error(ErrorCode::InvalidArgument, "a join without a condition is refused",
                  Hint{"add ON, or SET hive.strict.checks.cartesian.product=false"}, next->right.position);
    }
    rows = next != nullptr ? join(std::move(rows), *next, environment)
                           : lateral_view(std::move(rows), std::get<hiveql::LateralView>(step), environment);
    check_size(rows.sql.size());
  }
  return rows;
}

Rows Translator::source(const hiveql::Source& source, const Environment& environment, bool numbered) {
  if (const auto* joined = std::get_if<hiveql::Box<hiveql::From>>(&source.rows)) {
    const Nested nested(*this, Nested::kQuery);
    Rows rows = from(**joined, environment, numbered, true);
    wrap(rows, "", "");
    for (Column& column : rows.columns) column.table = source.alias.empty() ? column.table : source.alias;
    return rows;
  }
  const auto* name = std::get_if<hiveql::TableName>(&source.rows);
  const auto* piped = std::get_if<hiveql::PipeRows>(&source.rows);
  if (piped != nullptr) name = &piped->pipe;
  Extras extras;
  const Relation relation = located(source.position, [&] {
    if (piped != nullptr) return pipe_rows(*name, environment);
    return name != nullptr ? table(*name, environment, extras)
                           : query(*std::get<hiveql::Box<hiveql::Query>>(source.rows), environment);
  });
  Rows rows = rows_of(relation, source.alias.empty() && name != nullptr ? alias_of(*name) : source.alias);
  for (Column& column : std::span(rows.columns).last(extras.hidden)) column.reach = Column::Reach::ByName;
  if (extras.policy && extras.policy->on_read) {
    for (Column& column : rows.columns) {
      column.on_read = [policy = extras.policy, own = column.name] { policy->on_read(own); };
    }
  }
  if (source.column_aliases.size() > rows.columns.size() - extras.hidden) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("`{}` names more columns than it has", source.alias),
                source.position);
  }
  for (std::size_t index = 0; index < source.column_aliases.size(); ++index) {
    rows.columns[index].name = source.column_aliases[index];
  }
  if (extras.inferred != nullptr) hide_unstarred(rows, *extras.inferred);
  if (extras.with_short_names) add_short_names(rows, *extras.with_short_names);
  if (numbered && relation.sorted) rows.ordinal = wrap(rows, "row_number() OVER () AS ordinal", "") + ".ordinal";
  return source.sample ? sample(std::move(rows), *source.sample, environment) : rows;
}

void Translator::add_short_names(Rows& rows, const scan::Table& topic) {
  const auto add = [&](const char* name, scan::Metadata column, Kind kind) {
    const Column& full = rows.columns[topic.index_of(column)];
    rows.columns.push_back({full.table, name, cast(full.value, kind, dialect_), Column::Reach::Spare, full.on_read});
  };
  add("partition", scan::Metadata::Partition, Kind::Int);
  add("offset", scan::Metadata::Offset, Kind::BigInt);
  add("msg", scan::Metadata::Value, Kind::String);
}

Relation Translator::table(const hiveql::TableName& name, const Environment& environment, Extras& extras) {
  if (++tables_read_ > kMaxTablesRead) {
    throw Error(ErrorCode::LimitExceeded,
                fmt::format("the query is too large: with its views, it names more than {} tables", kMaxTablesRead),
                Hint{"store a part of it in a temporary table"});
  }
  for (const auto* common = environment.common_tables; common != nullptr && name.database.empty();
       common = common->earlier) {
    if (common->name == name.name) {
      if (name.as_of) {
        throw Error(ErrorCode::Unsupported, fmt::format("`{}` is a WITH query, which has no versions", name.name),
                    Hint{"write AS OF after the table inside that query"}, name.position);
      }
      shape_.add(common->shape);
      return {"SELECT * FROM " + common->relation.sql, common->relation.columns, {}, common->relation.sorted};
    }
  }
  const auto of_topic = [&](const TopicTable& topic) {
    extras.hidden = scan::metadata_columns().size() - scan::kVisibleMetadata;
    if (settings::kKafkaShortNames.read(topic.table->definition().properties)) {
      extras.with_short_names = topic.table;
    }
    Relation rows = topic_rows(topic);
    extras.inferred = names_.inferred_columns(*topic.table);
    if (extras.inferred != nullptr) add_origins(rows, *extras.inferred);
    return rows;
  };
  const auto of_files = [&](const FileTable& files) {
    extras.hidden = 1;
    result_.reads_temporary_table = result_.reads_temporary_table || files.temporary;
    return in_all_formats(*this, files, dialect_);
  };
  if (name.database.empty() && expanding_.empty()) result_.bare_names.insert(name.position.offset);
  TableMeaning meaning = names_.table(name, environment.database, definer_);
  const hiveql::TableName full{name.database.empty() ? environment.database : name.database, name.name};
  Relation whole =
      std::visit(Overloaded{of_topic, of_files, [&](View& stored) { return view(full, stored); }}, meaning);
  extras.policy = std::visit([](const auto& each) { return each.policy; }, meaning);
  return extras.policy && extras.policy->hides() ? with_policy(whole, *extras.policy) : whole;
}

Relation Translator::topic_rows(const TopicTable& topic) {
  result_.topics.push_back(topic);
  return {"SELECT * FROM " + topic_scan(result_.topics.size() - 1), topic.table->columns()};
}

Relation Translator::file_rows(const std::shared_ptr<const lake::Table>& table) {
  std::vector<Field> columns = table->layout().all_columns();
  columns.push_back({"input__file__name", Kind::String});
  result_.files.push_back(table);
  return {without_file_id(result_.files), columns};
}

Relation Translator::numbered_rows(const std::shared_ptr<const lake::Table>& table) {
  Relation rows = file_rows(table);
  rows.columns.resize(rows.columns.size() + 2, {"", Kind::BigInt});
  rows.sql =
      fmt::format("SELECT *, file_row_number AS c{} FROM {}", rows.columns.size() - 1, last_file_scan(result_.files));
  return rows;
}

Relation Translator::view(const hiveql::TableName& name, const View& view) {
  const std::string what = fmt::format("view {}.{}", name.database, name.name);
  const Nested nested(*this, Nested::kQuery, what);
  Definer* outer = std::exchange(definer_, view.definer.get());
  const Shape before = std::exchange(shape_, {});
  const Relation inner = within_definition(what, [&] { return query(view.query, {view.database}); });
  shape_.least_level = INT_MAX;  // Those levels are the view's own.
  shape_.add(before);
  definer_ = outer;
  std::vector<bool> used(inner.columns.size());
  Relation result = project(inner, [&](const std::vector<Typed>& columns) {
    std::vector<Typed> chosen;
    for (const auto& [own, in_query] : view.columns) {
      std::size_t index = 0;
      while (index < columns.size() && (used[index] || (!in_query.empty() && inner.columns[index].name != in_query))) {
        ++index;
      }
      if (index == columns.size()) {
        throw Error(
            ErrorCode::UnknownName,
            fmt::format("the query of the {} no longer gives the column `{}`", what, in_query.empty() ? own : in_query),
            Hint{"make it again with CREATE OR REPLACE VIEW"});
      }
      used[index] = true;
      chosen.push_back(columns[index]);
    }
    return chosen;
  });
  for (std::size_t index = 0; index < view.columns.size(); ++index) {
    result.columns[index].name = view.columns[index].first;
  }
  return view.definer && view.definer->has_lent ? behind_barrier(std::move(result)) : result;
}

Rows Translator::sample(Rows rows, const hiveql::Sample& sample, const Environment& environment) {
  const auto by_bucket = [&](const hiveql::Sample::Bucket& bucket) {
    if (bucket.on.empty() || bucket.number < 1 || bucket.number > bucket.out_of) {
      throw Error(ErrorCode::InvalidArgument, "a bucket sample needs ON, and a bucket from 1 to the number of buckets",
                  Hint{"write TABLESAMPLE (BUCKET 1 OUT OF 4 ON column)"});
    }
    std::vector<Typed> keys;
    for (const hiveql::Expr& key : bucket.on) keys.push_back(expression(key, {environment, rows.columns}));
    return fmt::format("WHERE ({} & {}) % {} = {}", call("murmur_hash", keys, dialect_).sql, INT32_MAX, bucket.out_of,
                       bucket.number - 1);
  };
  wrap(rows, "",
       std::visit(Overloaded{by_bucket,
                             [](const hiveql::Sample::Percent& percent) {
                               return fmt::format("WHERE random() * 100 < {}", percent.share);
                             },
                             [](const hiveql::Sample::Rows& first) { return fmt::format("LIMIT {}", first.count); }},
                  sample.method));
  return rows;
}

Rows Translator::join(Rows left, const Join& join, const Environment& environment) {
  Rows right = source(join.right, environment, false);
  check_distinct_tables(left, right, join.right.position);
  std::string on = join.using_columns.empty() ? "TRUE" : join_using(left, right, join, environment);
  const std::size_t left_count = left.columns.size();
  std::ranges::move(right.columns, std::back_inserter(left.columns));
  if (join.on) on = condition(*join.on, {environment, left.columns}).sql;
  if (join.kind == Join::Kind::Semi || join.kind == Join::Kind::Anti) left.columns.resize(left_count);
  const auto* kind =
      std::array{"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"}.at(static_cast<std::size_t>(join.kind));
  left.sql += fmt::format(" {} JOIN {} ON {}", kind, right.sql, on);
  return left;
}

/// Puts the merged columns first on the left, and returns the condition.
std::string Translator::join_using(Rows& left, Rows& right, const Join& join, const Environment& environment) {
  const auto side = [&](Rows& rows, const std::string& name) {
    const Column* found = Scope{environment, rows.columns}.find({hiveql::Name{name}, join.right.position});
    if (found == nullptr) {
      throw Error(ErrorCode::UnknownName, fmt::format("both sides must have the USING column `{}`", name),
                  seek_column("", name, {{environment.database}, rows.columns}, {}), join.right.position);
    }
    const auto place = rows.columns.begin() + (found - rows.columns.data());
    Column column = *place;
    place->reach = Column::Reach::ByTable;
    if (column.reach == Column::Reach::Merged) rows.columns.erase(place);
    return column;
  };
  std::vector<Column> merged;
  std::vector<Typed> tests;
  for (const std::string& name : join.using_columns) {
    const Column first = side(left, name);
    const std::vector<Typed> values{first.read(), side(right, name).read()};
    tests.push_back(call("=", values, dialect_));
    const Typed value = join.kind == Join::Kind::Full ? call("coalesce", values, dialect_)
                                                      : values[join.kind == Join::Kind::Right ? 1 : 0];
    merged.push_back({first.table, name, value, Column::Reach::Merged});
  }
  left.columns.insert(left.columns.begin(), merged.begin(), merged.end());
  return call("and", tests, dialect_).sql;
}

Rows Translator::lateral_view(Rows rows, const hiveql::LateralView& view, const Environment& environment) {
  const Position position = view.call.position;
  const auto* function = view.call.as<hiveql::Call>();
  if (function == nullptr) {
    throw Error(ErrorCode::Syntax, "LATERAL VIEW takes a table function, such as explode", position);
  }
  const Typed generated =
      located(position, [&] { return function_call(*function, {environment, rows.columns}, /*gives_rows=*/true); });
  const std::vector<Field>& fields = generated.type.element().fields;
  if (!view.column_aliases.empty() && view.column_aliases.size() != fields.size()) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("{} gives {} columns here, but has {} aliases", function->name, fields.size(),
                            view.column_aliases.size()),
                position);
  }
  std::string list = generated.sql;
  if (view.outer) {
    list = fmt::format("CASE WHEN len({0}) > 0 THEN {0} ELSE CAST([NULL] AS {1}) END", list, sql_type(generated.type));
  }
  // json_tuple gives exactly one row. As a plain value, its fields can become columns of a scan.
  const std::string item = function->name == "json_tuple" ? fmt::format("list_extract({}, 1)", generated.sql)
                                                          : fmt::format("unnest({})", list);
  const std::string table = wrap(rows, item + " AS item", "");
  for (std::size_t index = 0; index < fields.size(); ++index) {
    rows.columns.push_back({view.alias,
                            view.column_aliases.empty() ? fields[index].name : view.column_aliases[index],
                            {fmt::format("struct_extract({}.item, 'f{}')", table, index), fields[index].type}});
  }
  return rows;
}

Rows Translator::rows_of(const Relation& relation, const std::string& table) {
  const std::string name = new_table_name();
  // A scan needs no subquery. That would be planned with all its columns, and keep filters that can fail off the scan.
  std::string source = topic_scan(result_.topics.size() - 1);
  if (!result_.files.empty() && relation.sql == without_file_id(result_.files)) {
    source = last_file_scan(result_.files);
  } else if (relation.sql != "SELECT * FROM " + source) {
    source = "(" + relation.sql + ")";
  }
  Rows rows{fmt::format("{} {}", source, name)};
  for (const Field& column : relation.columns) {
    rows.columns.push_back({table, column.name, {fmt::format("{}.c{}", name, rows.columns.size()), column.type}});
  }
  return rows;
}

std::string Translator::wrap(Rows& rows, const std::string& item, const std::string& clause) {
  std::string name = new_table_name();
  std::vector<std::string> items;
  const auto pass_on = [&](std::string& sql) {
    items.push_back(fmt::format("{} AS c{}", sql, items.size()));
    sql = fmt::format("{}.c{}", name, items.size() - 1);
  };
  for (Column& column : rows.columns) pass_on(column.value.sql);
  if (!rows.ordinal.empty()) pass_on(rows.ordinal);
  if (!item.empty() || items.empty()) items.push_back(item.empty() ? "1" : item);
  rows.sql = fmt::format("(SELECT {} {} {} {}) {}", dipper::join(items, ", "), rows.sql.empty() ? "" : "FROM", rows.sql,
                         clause, name);
  return name;
}

}  // namespace dipper::engine
