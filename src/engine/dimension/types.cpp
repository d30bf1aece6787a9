// Each SCD type as a function from all of a key's events to its rows. So the order in which events come, and how they
// are batched, cannot change the result. A NULL sequence belongs to a row from before the first event.
#include <fmt/format.h>

#include <map>

#include "engine/dimension/sql.h"

namespace dipper::engine::dimension {
namespace {

struct Verdict {
  /// The events, with whatever more the rest needs.
  std::string events;
  std::string shown;
  std::string kept;
  /// The row's columns that are not the event's own.
  std::map<std::size_t, std::string> columns;
};

std::string by_key(const Roles& roles) { return "PARTITION BY " + each(roles.keys, value_of); }

/// A row whose table lacks the sequence's column does not tell its event.
std::string needs_own_event(const Roles& roles) { return roles.sequence ? "FALSE" : "n = 1"; }

/// The first event, since deletes do not reach type 0; or the last.
Verdict one_event(const Roles& roles, const std::string& events) {
  return {fmt::format("SELECT *, row_number() OVER ({} ORDER BY s {}) AS n FROM ({})", by_key(roles),
                      roles.type == 0 ? "ASC NULLS FIRST" : "DESC NULLS LAST", events),
          "n = 1 AND NOT d", "n = 1 AND d OR " + needs_own_event(roles)};
}

/// A version is a run of events with the same tracked values. Its last event has its other values.
Verdict versions(const Roles& roles, const std::string& events) {
  const std::string order = by_key(roles) + " ORDER BY s NULLS FIRST";
  const std::string marked = fmt::format(
      "SELECT *, NOT d AND (coalesce(lag(d) OVER w, TRUE) OR {0} IS DISTINCT FROM lag({0}) OVER w) AS opens FROM ({1}) "
      "WINDOW w AS ({2})",
      content(roles, roles.tracked), events, order);
  Verdict verdict{
      fmt::format(
          "SELECT *, coalesce(lead(opens OR d) OVER w, TRUE) AS closes, lead({0}) OVER w AS till, last_value(CASE "
          "WHEN opens THEN {0} END IGNORE NULLS) OVER (w ROWS UNBOUNDED PRECEDING) AS since{1} FROM ({2}) "
          "WINDOW w AS ({3})",
          roles.follows_log ? "t" : "s",
          roles.sequence ? fmt::format(", last_value(CASE WHEN opens THEN {} END IGNORE NULLS) OVER (w ROWS UNBOUNDED "
                                       "PRECEDING) AS own_since",
                                       value_of(*roles.sequence))
                         : "",
          marked, order),
      "closes AND NOT d",
      roles.follows_log ? "TRUE" : "NOT (opens AND closes)",
      {{roles.valid_from, "since"}, {roles.valid_to, "till"}, {roles.is_current, "till IS NULL"}}};
  if (roles.sequence) verdict.columns[*roles.sequence] = "own_since";
  return verdict;
}

/// A column's previous value is in the last event that differs from the newest there, unless a delete came since. With
/// no such event and no delete, it is what the table's row already says.
Verdict previous_values(const Roles& roles, const std::string& events) {
  Verdict verdict{"", "n = 1 AND NOT d", "n = gone OR " + needs_own_event(roles)};
  std::string differences;
  std::string holders;
  for (std::size_t index = 0; index < roles.tracked.size(); ++index) {
    const std::string value = value_of(roles.tracked[index]);
    differences += fmt::format(", NOT d AND {1} IS DISTINCT FROM first_value({1}) OVER w AS differs{0}", index,
                               comparable(value, roles.columns[roles.tracked[index]].type));
    holders += fmt::format(
        ", min(n) FILTER (differs{0}) OVER k AS holder{0}, arg_min_null({1}, n) FILTER (differs{0}) OVER k AS held{0}, "
        "any_value({2}) OVER k AS said{0}",
        index, value, value_of(roles.previous[index]));
    verdict.kept += fmt::format(" OR n = holder{} AND (gone IS NULL OR n < gone)", index);
    verdict.columns[roles.previous[index]] = fmt::format(
        "CASE WHEN holder{0} IS NULL AND gone IS NULL THEN said{0} WHEN gone IS NULL OR holder{0} < gone THEN held{0} "
        "END",
        index);
  }
  verdict.events = fmt::format(
      "SELECT *, min(n) FILTER (d) OVER k AS gone{0} FROM (SELECT *, row_number() OVER w AS n{1} FROM ({2}) "
      "WINDOW w AS ({3} ORDER BY s DESC NULLS LAST)) WINDOW k AS ({3})",
      holders, differences, events, by_key(roles));
  return verdict;
}

/// A key's only event is its row, which in type 2 is current.
Verdict lone_event(const Roles& roles, const std::string& events) {
  if (roles.type != 2) return {events, "TRUE", roles.sequence ? "FALSE" : "TRUE"};
  return {events, "TRUE", "FALSE", {{roles.valid_from, "s"}, {roles.is_current, "TRUE"}}};
}

std::string with_verdict(const Roles& roles, const Verdict& verdict) {
  const std::string row = each(first_indexes(roles.columns.size()), [&](std::size_t column) {
    return fmt::format("{} AS r{}", verdict.columns.contains(column) ? verdict.columns.at(column) : value_of(column),
                       column);
  });
  return fmt::format("SELECT *, {} AS shown, coalesce({}, FALSE) AS kept, {} FROM ({})", verdict.shown, verdict.kept,
                     row, verdict.events);
}

}  // namespace

std::string judge(const Roles& roles, const std::string& events) {
  const auto in_one_row = roles.type == 3 ? previous_values : one_event;
  return with_verdict(roles, roles.type == 2 ? versions(roles, events) : in_one_row(roles, events));
}

std::string judge_lone(const Roles& roles, const std::string& events) {
  return with_verdict(roles, lone_event(roles, events));
}

}  // namespace dipper::engine::dimension
