#include "engine/dimension/steps.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "engine/dimension/sql.h"
#include "engine/files/format.h"
#include "engine/query/translator.h"

namespace dipper::engine::dimension {
namespace {

/// Whether a sequence has a place in the order. One with a NULL member would sort after every other.
std::string is_ordered(const std::string& sequence, const Type& type) {
  if (type.kind == Kind::Array) {
    return fmt::format("({0} IS NOT NULL AND len(list_filter({0}, lambda x: NOT {1})) = 0)", sequence,
                       is_ordered("x", type.element()));
  }
  if (type.kind != Kind::Struct) return fmt::format("({} IS NOT NULL)", sequence);
  const auto member = [&](std::size_t field) {
    return is_ordered(fmt::format("struct_extract({}, 'f{}')", sequence, field), type.fields[field].type);
  };
  return "(" + each(first_indexes(type.fields.size()), member, " AND ") + ")";
}

/// Removes the held rows that are not wanted, and adds the wanted ones that are not held.
Translation difference(Held old, const std::string& wanted, const std::vector<Field>& columns) {
  const Indexes all = first_indexes(columns.size());
  const std::string same = each(
      all,
      [&](std::size_t column) {
        return fmt::format("{} IS NOT DISTINCT FROM {}", comparable("a." + stored(column), columns[column].type),
                           comparable("b." + stored(column), columns[column].type));
      },
      " AND ");
  return {fmt::format(
      "SELECT a.file AS c0, a.number AS c1, FALSE AS c2, {0} FROM {1} a ANTI JOIN ({2}) b ON {3} UNION ALL "
      "SELECT NULL, NULL, TRUE, {0} FROM ({2}) a ANTI JOIN {1} b ON {3}",
      each(all, [](std::size_t column) { return "a." + stored(column); }), held_rows_name(old), wanted, same)};
}

}  // namespace

Steps::Steps(const hiveql::ApplyChanges& apply, const Roles& roles, const std::vector<Field>& source,
             std::shared_ptr<const lake::Table> rows, std::shared_ptr<const lake::Table> hidden,
             std::shared_ptr<const lake::Table> erased, const Dialect& dialect)
    : roles_(roles),
      dialect_(dialect),
      is_snapshot_(apply.snapshot && roles.type != 0),
      rows_(std::move(rows)),
      hidden_(std::move(hidden)),
      erased_(std::move(erased)),
      deletes_(fmt::format("c{}", source.size() - 1)) {
  const auto read = [&](const Field& column) {
    const auto found = std::ranges::find(source, column.name, &Field::name);
    return stored_in(column, {fmt::format("c{}", found - source.begin()), found->type}, dialect);
  };
  for (const Field& column : roles.columns) values_.push_back(null_of(column.type));
  for (const std::size_t column : roles.given) values_[column] = read(roles.columns[column]);
  if (roles.is_sequenced) sequence_ = read({apply.sequence, roles.sequence_type}).sql;
}

std::string Steps::keys() const { return each(roles_.keys, value_of); }

std::string Steps::keys_alone() const {
  return each(first_indexes(values_.size()), [&](std::size_t column) {
    return std::ranges::count(roles_.keys, column) > 0 ? value_of(column) : "NULL";
  });
}

std::string Steps::new_value(std::size_t column) const {
  std::string value = (column < rows_->layout().columns.size() ? values_[column] : as_key(values_[column])).sql;
  if (std::ranges::count(roles_.keys, column) == 0) return value;
  return fmt::format("CASE WHEN {} IS NOT NULL THEN {} END", values_[column].sql, value);
}

std::string Steps::batch() const { return batch_at("0"); }

std::string Steps::batch_at(const std::string& sequence) const {
  const std::string items = each(first_indexes(values_.size()), [&](std::size_t column) {
    const bool is_key = std::ranges::count(roles_.keys, column) > 0;
    const std::string value = new_value(column);
    return (is_key ? value : fmt::format("CASE WHEN NOT {} THEN {} END", deletes_, value)) + " AS " + value_of(column);
  });
  return fmt::format("SELECT {}, {} AS s, {} AS d FROM {}", items, roles_.is_sequenced ? sequence_ : sequence, deletes_,
                     held_rows_name(kSource));
}

std::string Steps::old_values() const {
  const auto item = [](std::size_t column) { return stored(column) + " AS " + value_of(column); };
  return fmt::format("SELECT {} FROM {}", each(first_indexes(values_.size()), item), held_rows_name(kOldRows));
}

Translation Steps::first_where(const std::string& rows, const std::string& condition) const {
  Translation found{fmt::format("SELECT {}, s FROM ({}) WHERE {} LIMIT 1", keys(), rows, condition)};
  for (const std::size_t key : roles_.keys) found.columns.push_back(roles_.columns[key]);
  found.columns.push_back({"", roles_.sequence_type});
  return found;
}

Translation Steps::find_null() const {
  const auto is_null = [](std::size_t key) { return value_of(key) + " IS NULL"; };
  return first_where(
      roles_.is_sequenced ? batch() : batch_at(constant(Value::of_integer(0), roles_.sequence_type).sql),
      fmt::format("NOT {} OR ", is_ordered("s", roles_.sequence_type)) + each(roles_.keys, is_null, " OR "));
}

Translation Steps::old_rows() const {
  const auto matches = [](std::size_t key) { return fmt::format("own.{} = e.{}", stored(key), value_of(key)); };
  return numbered_rows(
      rows_, is_snapshot_ ? "" : fmt::format("SEMI JOIN ({}) e ON {}", batch(), each(roles_.keys, matches, " AND ")));
}

Translation Steps::old_events() const {
  const auto matches = [&](std::size_t key) {
    return fmt::format("own.{} = e.{}", stored_in_event(key), value_of(key));
  };
  const std::string more = is_snapshot_ ? fmt::format(" UNION ALL SELECT {} FROM ({})", keys(), old_values()) : "";
  return numbered_rows(hidden_, fmt::format("SEMI JOIN (SELECT {} FROM ({}){}) e ON {}", keys(), batch(), more,
                                            each(roles_.keys, matches, " AND ")));
}

std::string Steps::missing(const std::string& sequence) const {
  const std::string time = roles_.is_sequenced ? fmt::format("(SELECT max(s) FROM ({}))", batch()) : sequence;
  const std::string is_live = roles_.type != 2
                                  ? "TRUE"
                                  : fmt::format("coalesce({0} <= {2}, TRUE) AND coalesce({1} > {2}, TRUE)",
                                                value_of(roles_.valid_from), value_of(roles_.valid_to), time);
  return fmt::format("SELECT {}, {}, TRUE, {} FROM ({}) ANTI JOIN ({}) USING ({}) WHERE {}", keys_alone(), time,
                     +kMissing, old_values(), batch(), keys(), is_snapshot_ ? is_live : "FALSE");
}

std::string Steps::stored_in_event(std::size_t column) const {
  const auto place = std::ranges::find(roles_.given, column);
  return place == roles_.given.end() ? null_of(roles_.columns[column].type).sql : stored(place - roles_.given.begin());
}

std::string Steps::hidden_events() const {
  const auto item = [&](std::size_t column) { return stored_in_event(column) + " AS " + value_of(column); };
  return fmt::format("SELECT {}, {} AS s, {} AS d, {} AS o FROM {}", each(first_indexes(values_.size()), item),
                     stored(roles_.given.size()), stored(roles_.given.size() + 1), +kHidden,
                     held_rows_name(kOldEvents));
}

std::string Steps::now() const {
  return constant(Value::of_integer(dialect_.zone.to_local(dialect_.now)), Kind::Timestamp).sql;
}

std::string Steps::new_events(const std::string& sequence) const {
  return fmt::format("SELECT *, {} AS o FROM ({}) WHERE {}", +kBatch, batch_at(sequence),
                     roles_.type == 0 ? "NOT d" : "TRUE");
}

std::string Steps::all_events() const {
  // The run's time must follow every version's, whatever the clock has done.
  const std::string time =
      roles_.type != 2 ? "0"
                       : fmt::format("(SELECT greatest({}, max(coalesce({}, {})) + INTERVAL 1 MICROSECOND) FROM ({}))",
                                     now(), value_of(roles_.valid_to), value_of(roles_.valid_from), old_values());
  const std::string hidden = hidden_events();
  std::vector<std::string> parts{new_events(time), hidden};
  const std::optional<std::size_t> sequence = roles_.type == 2 ? roles_.valid_from : roles_.sequence;
  // A row without its sequence counts as the oldest event, which in type 0 would beat its own hidden one.
  const std::string unless_hidden =
      roles_.type == 0 && !sequence ? fmt::format(" ANTI JOIN ({}) USING ({})", hidden, keys()) : "";
  parts.push_back(fmt::format("SELECT *, {}, FALSE, {} FROM ({}){}", sequence ? value_of(*sequence) : "NULL", +kRow,
                              old_values(), unless_hidden));
  if (roles_.type == 2) {
    parts.push_back(fmt::format("SELECT {0}, {1}, TRUE, {2} FROM ({3}) WHERE {1} IS NOT NULL", keys_alone(),
                                value_of(roles_.valid_to), +kVersionEnd, old_values()));
  }
  if (is_snapshot_) parts.push_back(missing(time));
  if (!roles_.sequence_type.is_nested()) return join(parts, " UNION ALL ");
  // A stored sequence that has no place in the order counts as missing.
  return fmt::format("SELECT * REPLACE (CASE WHEN {} THEN s END AS s) FROM ({})", is_ordered("s", roles_.sequence_type),
                     join(parts, " UNION ALL "));
}

std::string Steps::unless_erased(const std::string& events) const {
  if (!erased_) return events;
  const auto matches = [&](std::size_t key) {
    return fmt::format("erased.c{} = e.{}", key, value_of(roles_.keys[key]));
  };
  return fmt::format("SELECT e.* FROM ({}) e LEFT JOIN {}(0) erased ON {} WHERE erased.c0 IS NULL OR e.o < {} OR {}",
                     events, scan_of(*erased_), each(first_indexes(roles_.keys.size()), matches, " AND "), +kBatch,
                     roles_.type == 0 ? "FALSE" : fmt::format("e.s > erased.c{}", roles_.keys.size()));
}

std::string Steps::with_previous() const {
  // Only a row has previous values, and a hidden event may count in its place.
  const std::string previous = each(roles_.previous, [&](std::size_t column) {
    return fmt::format("any_value({0}) OVER (PARTITION BY {1}, s) AS {0}", value_of(column), keys());
  });
  return previous.empty() ? "*" : "* REPLACE (" + previous + ")";
}

Translation Steps::judged() const {
  const std::string clash = fmt::format(
      "o IN ({0}, first_value(o) OVER w) AND "
      "(d <> first_value(d) OVER w OR {1} IS DISTINCT FROM first_value({1}) OVER w)",
      +kBatch, content(roles_, roles_.compared));
  const std::string distinct = fmt::format(
      "SELECT {}, {} AS clash FROM ({}) WINDOW w AS (PARTITION BY {}, s ORDER BY o) "
      "QUALIFY clash OR row_number() OVER w = 1",
      with_previous(), clash, unless_erased(all_events()), keys());
  // An event needs its own values only if it is kept.
  const std::string own = each(roles_.given, [&](std::size_t column) {
    const bool is_key = std::ranges::count(roles_.keys, column) > 0;
    return is_key ? value_of(column) : fmt::format("CASE WHEN kept THEN {0} END AS {0}", value_of(column));
  });
  Translation judged{
      fmt::format("SELECT {}, s, d, clash, shown, kept, {} FROM ({}) WHERE shown OR kept OR clash", own,
                  each(first_indexes(values_.size()), [](std::size_t column) { return fmt::format("r{}", column); }),
                  judge(roles_, distinct))};
  if (erased_) judged.files = {erased_};
  return judged;
}

Translation Steps::find_clash() const { return first_where("FROM " + held_rows_name(kJudged), "clash"); }

Translation Steps::row_changes() const {
  const auto item = [](std::size_t column) { return fmt::format("r{} AS {}", column, stored(column)); };
  Translation changes = difference(
      kOldRows,
      fmt::format("SELECT {} FROM {} WHERE shown", each(first_indexes(values_.size()), item), held_rows_name(kJudged)),
      roles_.columns);
  // With neighbouring keys in one file, changes to recent keys rewrite few files.
  changes.sql += " ORDER BY " + each(roles_.keys, stored);
  return changes;
}

Translation Steps::event_changes() const {
  const std::size_t count = roles_.given.size();
  const auto item = [&](std::size_t place) { return value_of(roles_.given[place]) + " AS " + stored(place); };
  return difference(kOldEvents,
                    fmt::format("SELECT {}, s AS {}, d AS {} FROM {} WHERE kept", each(first_indexes(count), item),
                                stored(count), stored(count + 1), held_rows_name(kJudged)),
                    roles_.hidden_columns());
}

Translation Steps::counts() const {
  Indexes visible = first_indexes(values_.size());
  if (roles_.sequence) std::erase(visible, *roles_.sequence);
  const std::string is_live = roles_.type == 2 ? value_of(roles_.valid_to) + " IS NULL" : "TRUE";
  const std::string signed_rows =
      fmt::format("SELECT {}, CASE WHEN c2 THEN 1 ELSE -1 END AS sign FROM {}",
                  each(visible, [](std::size_t column) { return stored(column) + " AS " + value_of(column); }),
                  held_rows_name(kRowChanges));
  const std::string changed = fmt::format(
      "SELECT sum(live) AS gain FROM (SELECT {0}, sum(CASE WHEN {1} THEN sign ELSE 0 END) AS live FROM ({2}) "
      "GROUP BY {0}, {3} HAVING sum(sign) <> 0) GROUP BY {0}",
      keys(), is_live, signed_rows, content(roles_, visible));
  const std::string lacking =
      is_snapshot_ ? fmt::format(" UNION SELECT {} FROM ({}) WHERE {}", keys(), old_values(), is_live) : "";
  const std::string staying = fmt::format("SELECT count(*) FROM {} ANTI JOIN ({}) USING ({}) WHERE {} AND shown AND {}",
                                          held_rows_name(kJudged), batch(), keys(), is_snapshot_,
                                          roles_.type == 2 ? fmt::format("r{}", roles_.is_current) : "TRUE");
  return {
      fmt::format(
          "SELECT count(*) FILTER (gain > 0), count(*) FILTER (gain = 0), count(*) FILTER (gain < 0), greatest((SELECT "
          "count(*) FROM (SELECT DISTINCT {} FROM ({}){})) - count(*), 0), ({}) FROM ({})",
          keys(), batch(), lacking, staying, changed),
      std::vector<Field>(5, {"", Kind::BigInt})};
}

}  // namespace dipper::engine::dimension
